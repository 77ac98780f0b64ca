package bundle

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// responseTimeout is generous because a registry may copy a large blob before it answers.
const responseTimeout = 10 * time.Minute

var errPlainHTTP = errors.New("plain HTTP is used only with --plain-http")

// Access says how to reach registries and web servers. The zero value trusts the system's CAs, insists on TLS, and
// takes credentials from Docker's or Podman's configuration and its helpers.
type Access struct {
	// CA holds more certificates to trust, in PEM.
	CA        string
	PlainHTTP bool
	// Login replaces the configured credentials. It goes to every registry, so it suits a push alone.
	Login *authn.Basic
}

func (a Access) transport() (http.RoundTripper, error) {
	t := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
		TLSHandshakeTimeout: 30 * time.Second, IdleConnTimeout: 30 * time.Second, ResponseHeaderTimeout: responseTimeout,
		// A server may label a .gz file as encoded, and we want the file.
		DisableCompression: true,
	}
	if a.CA != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM([]byte(a.CA)) {
			return nil, errors.New("the CA holds no PEM certificate")
		}
		t.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	if a.PlainHTTP {
		return t, nil
	}
	return tlsOnly{t}, nil
}

// tlsOnly stops the registry client from falling back to plain HTTP, as it does unasked for private addresses.
type tlsOnly struct{ http.RoundTripper }

func (t tlsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, errPlainHTTP
	}
	return t.RoundTripper.RoundTrip(request)
}

func (a Access) remoteOptions(t http.RoundTripper) []remote.Option {
	credentials := remote.WithAuthFromKeychain(authn.DefaultKeychain)
	if a.Login != nil {
		credentials = remote.WithAuth(a.Login)
	}
	return []remote.Option{remote.WithTransport(t), remote.WithUserAgent("omnebula"), credentials}
}

func (a Access) nameOptions() []name.Option {
	if a.PlainHTTP {
		return []name.Option{name.Insecure}
	}
	return nil
}

// explain adds the way out to the errors that people meet most.
func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case hasStatus(err, http.StatusUnauthorized):
		return fmt.Errorf("the registry wants another user name or password: %w", err)
	case hasStatus(err, http.StatusForbidden):
		return fmt.Errorf("the registry denies this user access: %w", err)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("the server's CA is not trusted; pass it with --ca-file: %w", err)
	}
	return err
}

func hasStatus(err error, status int) bool {
	var refusal *transport.Error
	return errors.As(err, &refusal) && refusal.StatusCode == status
}

// Target is a registry, and a path in it below which everything goes.
type Target struct {
	Access
	registry name.Registry
	prefix   string
}

// ParseTarget reads HOST[:PORT][/PREFIX].
func ParseTarget(text string, access Access) (Target, error) {
	if strings.Contains(text, "@") {
		return Target{}, errors.New("a registry's address holds neither credentials nor a digest")
	}
	if strings.HasPrefix(text, "http://") && !access.PlainHTTP {
		return Target{}, errPlainHTTP
	}
	address := text
	for _, scheme := range []string{"oci://", "https://", "http://"} {
		address = strings.TrimPrefix(address, scheme)
	}
	host, prefix, _ := strings.Cut(strings.TrimRight(address, "/"), "/")
	// A container runtime takes any other first part for a user of Docker Hub.
	isHost := strings.ContainsAny(host, ".:") || host == "localhost"
	registry, err := name.NewRegistry(host, append(access.nameOptions(), name.StrictValidation)...)
	if !isHost || err != nil || prefix != "" && !repositoryPattern.MatchString(prefix) {
		return Target{}, fmt.Errorf("%q does not look like registry.example.com[:5000][/lower-case/path], without a tag", text)
	}
	return Target{Access: access, registry: registry, prefix: prefix}, nil
}

// Host is the registry's host and port.
func (t Target) Host() string { return t.registry.Name() }

// Location is the host and the path.
func (t Target) Location() string { return path.Join(t.Host(), t.prefix) }

func (t Target) repository(item Item) name.Repository { return t.registry.Repo(t.prefix, item.Name) }

// Reference is where an item is once it has been pushed.
func (t Target) Reference(item Item) string {
	reference := t.repository(item).Name()
	if item.Tag != "" {
		reference += ":" + item.Tag
	}
	if item.Tag == "" || item.namedByDigest() {
		reference += "@" + item.Digest.String()
	}
	return reference
}
