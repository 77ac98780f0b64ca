// Package doctor asks OpenNebula, OpenCHAMI and Omni whether a set of objects could be made real, and creates nothing.
package doctor

import (
	"context"
	"net/netip"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/progress"
)

// Options add to what the objects say.
type Options struct {
	// These stand in for Secrets that manifests lack.
	OpenNebula, OpenCHAMI, Omni Fallback
}

// Fallback is a credential from elsewhere. It is sent only to its own endpoint.
type Fallback struct {
	Endpoint, Credential string
	// Source says how a user gives it, such as "ONE_XMLRPC and ONE_AUTH".
	Source string
}

// Run makes every check that the objects call for. A back end that cannot be asked is a failed check, not an error.
func Run(ctx context.Context, objects *Objects, options Options) *Report {
	report := &Report{}
	checkOpenNebula(ctx, report, objects, options.OpenNebula)
	checkOpenCHAMI(ctx, report, objects, options.OpenCHAMI)
	for _, conn := range objects.omniConnections {
		checkOmni(ctx, report, objects, conn, options.Omni)
	}
	for _, controlPlane := range objects.omniControlPlanes {
		if name := controlPlane.ConnectionName(); find(objects.omniConnections, controlPlane.Namespace, name) == nil {
			failMissing(report.About(subjectOf(omniControlPlaneKind.Kind, controlPlane)), omniConnectionKind.Kind, name)
		}
	}
	checkPodUID(ctx, report, objects)
	return report
}

func failMissing(found Findings, kind, name string) {
	found.Failf(ObjectsCheck, "add it in the same namespace, or correct the reference", "%s %s is not there", kind, name)
}

// settingsOf reports why a connection cannot be used as written, if so.
func (o *Objects) settingsOf(ctx context.Context, found Findings, conn connection.Object, key string, fallback Fallback) (connection.Settings, bool) {
	fix := correctConnection
	settings, err := connection.Resolve(conn, key, o.secretsOf(ctx, conn, key, fallback, &fix))
	if err != nil {
		found.Failf(ConnectionCheck, fix, "%v", err)
	}
	return settings, err == nil
}

const correctConnection = "correct the connection or its Secret"

// secretsOf reads a connection's Secrets, and sets fix if it knows what to do about one that it cannot get.
func (o *Objects) secretsOf(ctx context.Context, conn connection.Object, key string, fallback Fallback, fix *string) connection.SecretGetter {
	spec := conn.Connection()
	return func(name client.ObjectKey) (*corev1.Secret, error) {
		secret, err := o.secret(ctx, name)
		switch {
		case apierrors.IsForbidden(err):
			*fix = "use a kubeconfig that may get the Secret"
		case o.live || !apierrors.IsNotFound(err):
		case name.Name != spec.SecretRef.Name || fallback.Source == "":
			*fix = "add the Secret to the manifests"
		case fallback.Credential == "" || strings.TrimRight(fallback.Endpoint, "/") != strings.TrimRight(spec.Endpoint, "/"):
			*fix = "add the Secret to the manifests, or set " + fallback.Source + " for " + spec.Endpoint
		default:
			return &corev1.Secret{Data: map[string][]byte{spec.SecretRef.KeyOr(key): []byte(fallback.Credential)}}, nil
		}
		return secret, err
	}
}

// failConnection reports an error of a session, which is in the words of a connection's Ready condition.
func failConnection(found Findings, err error) {
	fix := correctConnection
	if wait := progress.AsWait(err); wait != nil {
		switch {
		case strings.Contains(wait.Message, "certificate"):
			fix = "put the certificate of the authority in spec.ca, and use a host name that the server's certificate has"
		case wait.Reason == shared.AuthenticationFailedReason:
			fix = "put a valid credential in the Secret"
		case wait.Reason == shared.UnreachableReason:
			fix = "correct spec.endpoint or the proxy, or open the way from this machine to it"
		}
	}
	found.Failf(ConnectionCheck, fix, "%v", err)
}

// checkInstallation reports whether the controllers would use what answers.
func checkInstallation(found Findings, conn connection.Object, installation string) bool {
	pinned := conn.GetAnnotations()[shared.InstallationAnnotation]
	if pinned != "" && pinned != installation {
		found.Failf(ConnectionCheck, "restore the endpoint and the credential, or remove the annotation "+shared.InstallationAnnotation,
			"the endpoint answers as %q, not as %q", installation, pinned)
		return false
	}
	found.Passf(ConnectionCheck, "%s answers and accepts the credential", conn.Connection().Endpoint)
	return true
}

// checkEncryption follows a call that succeeded, so a certificate has been verified.
func checkEncryption(found Findings, settings connection.Settings) {
	switch {
	case strings.HasPrefix(strings.ToLower(settings.Endpoint), "https:"):
		found.Passf(EncryptionCheck, "the certificate is trusted")
	case isLoopback(settings.Endpoint) && (settings.Proxy == "" || isLoopback(settings.Proxy)):
		found.Skipf(EncryptionCheck, "the endpoint is on this machine")
	default:
		found.Warnf(EncryptionCheck, "serve the API over TLS and use an https endpoint", "calls travel in clear text, with the secrets that they hold")
	}
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(parsed.Hostname())
	return parsed.Hostname() == "localhost" || (err == nil && ip.IsLoopback())
}
