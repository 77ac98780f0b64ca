// Package registry is the sandbox's OCI registry: go-containerregistry's, with placeholders for the images that a
// management cluster needs. A placeholder can be pulled and copied, and runs nothing.
package registry

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	ggcr "github.com/google/go-containerregistry/pkg/registry"

	"github.com/omnebula/omnebula/internal/sandbox/privateca"
)

// Registry serves on loopback over TLS, with a private CA. Anyone may pull and push, and nothing is kept on disk.
type Registry struct {
	address string
	ca      []byte
	server  *http.Server
	store   http.Handler
	images  []string

	mu   sync.Mutex
	down bool
	lost map[string]bool
}

// Start serves a placeholder for each image under its path without the host, as a mirror would. Each needs a tag.
func Start(images ...string) (*Registry, error) {
	quiet := log.New(io.Discard, "", 0)
	r := &Registry{store: ggcr.New(ggcr.Logger(quiet)), lost: map[string]bool{}}
	repositories := map[string]bool{}
	for _, image := range images {
		repository, err := addPlaceholder(r.store, image)
		if err != nil {
			return nil, err
		}
		repositories[repository] = true
	}
	r.images = slices.Sorted(maps.Keys(repositories))

	authority, err := privateca.New("registry", net.IPv4(127, 0, 0, 1))
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r.address, r.ca = listener.Addr().String(), authority.PEM()
	r.server = &http.Server{
		Handler: http.HandlerFunc(r.serve), ReadHeaderTimeout: time.Minute, ErrorLog: quiet,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{authority.Serving}, MinVersion: tls.VersionTLS12},
	}
	go func() { _ = r.server.ServeTLS(listener, "", "") }() // Ends with Close.
	return r, nil
}

// Address is the registry's host and port.
func (r *Registry) Address() string { return r.address }

// CA is the certificate to trust, in PEM.
func (r *Registry) CA() []byte { return bytes.Clone(r.ca) }

// Repositories names those that hold placeholders.
func (r *Registry) Repositories() []string { return slices.Clone(r.images) }

// Close stops the registry.
func (r *Registry) Close() error {
	if err := r.server.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// SetDown makes every request fail, or ends that.
func (r *Registry) SetDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

// SetLost hides a repository's manifests, or shows them again.
func (r *Registry) SetLost(repository string, lost bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lost[repository] = lost
}

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	repository, _, isManifest := strings.Cut(strings.TrimPrefix(request.URL.Path, "/v2/"), "/manifests/")
	r.mu.Lock()
	down, lost := r.down, isManifest && r.lost[repository]
	r.mu.Unlock()
	switch {
	case down:
		refuse(w, http.StatusServiceUnavailable, "UNAVAILABLE", "service unavailable")
	case lost:
		refuse(w, http.StatusNotFound, "MANIFEST_UNKNOWN", "manifest unknown")
	default:
		r.store.ServeHTTP(w, request)
	}
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, `{"errors":[{"code":"`+code+`","message":"`+message+`"}]}`)
}
