package lifecycle

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/mail"
	"time"

	talosclient "github.com/siderolabs/talos/pkg/machinery/client/config"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
)

// Download is a file that gives access to a cluster.
type Download struct {
	FileName  string     `json:"fileName"`
	Content   string     `json:"content"`
	ExpiresAt *time.Time `json:"expiresAt,omitempty" doc:"When the credential in it stops working. Absent if it has none, or that is not known."`
	Notes     []string   `json:"notes,omitempty" doc:"What the user should know about it."`
}

// Kubeconfig returns the administrator's kubeconfig that the control plane keeps for Cluster API.
func (s *Service) Kubeconfig(ctx context.Context, ref Ref) (Download, error) {
	cluster, err := s.cluster(ctx, ref)
	if err != nil {
		return Download{}, err
	}
	stored := &corev1.Secret{}
	key := client.ObjectKey{Namespace: ref.Namespace, Name: secret.Name(ref.Name, secret.Kubeconfig)}
	err = s.client.Get(ctx, key, stored)
	content := stored.Data[secret.KubeconfigDataName]
	// A tenant is granted the Secret by name, and possibly only once it exists.
	tooEarly := apierrors.IsForbidden(err) && !ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false)
	switch {
	case tooEarly, apierrors.IsNotFound(err), err == nil && len(content) == 0:
		return Download{}, conflict("cluster %s has no kubeconfig yet: it gets one when its control plane is up", ref)
	case err != nil:
		return Download{}, fromAPI(err)
	}
	download := Download{FileName: ref.Name + ".kubeconfig", Content: string(content)}
	if token, err := omni.ParseKubeconfig(content); err == nil {
		expiry := token.Expires.UTC().Format("2006-01-02 15:04 MST")
		if time.Now().After(token.Expires) {
			return Download{}, conflict("the token in Secret %s expired at %s and has not been renewed: see the control plane's condition KubeconfigReady", key, expiry)
		}
		download.ExpiresAt = new(token.Expires.UTC())
		download.Notes = []string{
			"It gives full access to the cluster until " + expiry + ", and cannot be revoked. Get it again for a fresh token.",
			"For access in your own name, download a kubeconfig from Omni.",
		}
	}
	return download, nil
}

// Talosconfig returns a configuration that leads talosctl to the cluster through Omni. It holds no credential: talosctl
// signs the user in to Omni as identity, an e-mail address. That defaults to the caller's name in Kubernetes, if it is one.
func (s *Service) Talosconfig(ctx context.Context, ref Ref, identity string) (Download, error) {
	if identity != "" && !isAddress(identity) {
		return Download{}, invalid("identity", "%s is not an e-mail address, by which Omni knows its users", quote(identity))
	}
	cluster, err := s.cluster(ctx, ref)
	if err != nil {
		return Download{}, err
	}
	controlPlane, err := s.controlPlane(ctx, cluster)
	switch {
	case err != nil:
		return Download{}, fromAPI(err)
	case cluster.Spec.ControlPlaneRef.IsDefined() && controlplanev1.NameOfOmniControlPlane(cluster) == "":
		return Download{}, invalid("", "cluster %s has a %s, so Omni does not know it", ref, cluster.Spec.ControlPlaneRef.Kind)
	case controlPlane == nil || controlPlane.Spec.OmniClusterName == "":
		return Download{}, conflict("cluster %s is not in Omni yet", ref)
	}
	link := &controlplanev1.OmniConnection{}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: controlPlane.ConnectionName()}, link); err != nil {
		return Download{}, fromAPI(err)
	}
	if identity == "" {
		user, err := s.caller(ctx)
		if err != nil {
			return Download{}, fromAPI(err)
		}
		if name := withoutPrefix(user.Username); isAddress(name) {
			identity = name
		}
	}
	return talosconfig(ref.Name, controlPlane.Spec.OmniClusterName, identity, link)
}

func talosconfig(name, omniCluster, identity string, link *controlplanev1.OmniConnection) (Download, error) {
	ca, err := connection.ParseCA(link.Spec.CA)
	if err != nil {
		return Download{}, conflict("the ca of OmniConnection %s cannot be used: %v", link.Name, err)
	}
	content, err := (&talosclient.Config{Context: omniCluster, Contexts: map[string]*talosclient.Context{omniCluster: {
		Endpoints: []string{link.Spec.Endpoint}, Cluster: omniCluster, CA: base64.StdEncoding.EncodeToString([]byte(ca)),
		Auth: talosclient.Auth{SideroV1: &talosclient.SideroV1{Identity: identity}},
	}}}).Bytes()
	note := fmt.Sprintf("It holds no credential. talosctl signs you in to Omni as %s, who needs access to cluster %s there.", identity, omniCluster)
	if identity == "" {
		note = "It holds no credential, and names no user. Set its identity to your e-mail address in Omni, or put a service account's key in OMNI_SERVICE_ACCOUNT_KEY."
	}
	return Download{FileName: name + ".talosconfig", Content: string(content), Notes: []string{note}}, err
}

func isAddress(text string) bool {
	const maxAddress = 254
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text && len(text) <= maxAddress
}
