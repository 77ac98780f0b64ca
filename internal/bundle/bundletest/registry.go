// Package bundletest has what a bundle is made from and pushed to, on loopback.
package bundletest

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// The one login that a Registry accepts.
const (
	User     = "robot"
	Password = "pass word:$1"
)

var quiet = log.New(io.Discard, "", 0)

// Registry is go-containerregistry's registry behind TLS and basic authentication.
type Registry struct {
	// Host has a port, and CA is in PEM.
	Host, CA string

	server *httptest.Server
	mu     sync.Mutex
	writes []string
	refuse func(*http.Request) bool
}

// NewRegistry starts an empty registry.
func NewRegistry(t testing.TB) *Registry {
	r, inner := &Registry{}, registry.New(registry.Logger(quiet))
	r.server, r.CA = serveTLS(t, func(w http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); user != User || password != Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.admit(request) {
			inner.ServeHTTP(w, request)
		} else {
			http.Error(w, "over quota", http.StatusInsufficientStorage)
		}
	})
	r.Host = r.server.Listener.Addr().String()
	return r
}

func serveTLS(t testing.TB, handler http.HandlerFunc) (server *httptest.Server, ca string) {
	server = httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = quiet
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func (r *Registry) admit(request *http.Request) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if request.Method == http.MethodGet || request.Method == http.MethodHead {
		return true
	}
	if r.refuse != nil && r.refuse(request) {
		return false
	}
	if request.Method == http.MethodPut {
		written := request.URL.Path
		if digest := request.URL.Query().Get("digest"); digest != "" {
			written = digest
		}
		r.writes = append(r.writes, written)
	}
	return true
}

// Refuse makes the writes that match fail. nil ends that.
func (r *Registry) Refuse(match func(*http.Request) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refuse = match
}

// Writes lists, in order, the digest of each blob and the URL path of each manifest that was stored.
func (r *Registry) Writes() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.writes)
}

// Get pulls a manifest by its full name.
func (r *Registry) Get(reference string) (*remote.Descriptor, error) {
	parsed, err := name.ParseReference(reference, name.WithDefaultRegistry(r.Host))
	if err != nil {
		return nil, err
	}
	return remote.Get(parsed, remote.WithTransport(r.server.Client().Transport), remote.WithAuth(&authn.Basic{Username: User, Password: Password}))
}
