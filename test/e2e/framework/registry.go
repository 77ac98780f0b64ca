package framework

import (
	"context"
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/release"
)

// Registry is an OCI registry on loopback that asks for a password.
type Registry struct {
	Username, Password string

	server *httptest.Server
}

// StartRegistry starts an empty registry.
func StartRegistry() *Registry {
	r := &Registry{Username: "puller", Password: rand.Text()}
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if username, password, _ := request.BasicAuth(); username != r.Username || password != r.Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, request)
	}))
	DeferCleanup(r.server.Close)
	return r
}

// Fetch points the operator at the registry.
func (r *Registry) Fetch() release.Fetch {
	return release.Fetch{Form: release.FetchOCI, Location: r.server.URL}
}

// Publish pushes a provider to where Fetch looks for it.
func (r *Registry) Publish(ctx context.Context, p release.Provider) {
	GinkgoHelper()
	artifact, err := p.Artifact()
	Expect(err).NotTo(HaveOccurred())
	tag, err := name.NewTag(r.server.Listener.Addr().String()+"/"+p.Label()+":"+p.Version, name.Insecure)
	Expect(err).NotTo(HaveOccurred())
	login := &authn.Basic{Username: r.Username, Password: r.Password}
	Expect(remote.Write(tag, artifact, remote.WithContext(ctx), remote.WithAuth(login))).To(Succeed())
}
