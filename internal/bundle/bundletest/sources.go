package bundletest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/image"
	"github.com/omnebula/omnebula/internal/release"
)

// The images that the manifests of Sources name.
const (
	CoreImage        = release.CoreImage + ":" + release.CoreVersion
	OperatorImage    = release.OperatorImage + ":" + release.OperatorVersion
	CertManagerImage = "quay.io/jetstack/cert-manager-controller:v1"
	SolverImage      = "quay.io/jetstack/cert-manager-acmesolver:v1"
)

// Sources is a release's folder, and a server that mirrors the rest with small manifests and images of random bytes.
type Sources struct {
	// Contents reads from nowhere else.
	bundle.Contents
	// URL is the server's.
	URL string

	t      testing.TB
	server *httptest.Server
	files  string
}

// NewSources has a release of the given version, with one small provider.
func NewSources(t testing.TB, version string) *Sources {
	s := &Sources{t: t, files: t.TempDir()}
	t.Setenv("DOCKER_CONFIG", s.files)
	s.Serve("config.json", []byte("{}"))
	mux := http.NewServeMux()
	mux.Handle("/v2/", registry.New(registry.Logger(quiet)))
	mux.Handle("/", http.FileServer(http.Dir(s.files)))
	s.server, s.Access.CA = serveTLS(t, mux.ServeHTTP)
	s.URL, s.Dist, s.Mirrors = s.server.URL, t.TempDir(), bundle.Mirrors{"https://github.com": s.server.URL}
	for _, host := range []string{"registry.k8s.io", "quay.io", "docker.io"} {
		s.Mirrors[host] = s.server.Listener.Addr().String() + "/" + host
	}

	s.Serve(bundle.CoreURL+"/metadata.yaml", metadata(release.CoreVersion))
	s.Serve(bundle.CoreURL+"/core-components.yaml", Manifest("capi-system", CoreImage, "--v=${LEVEL:=0}"))
	s.Serve(bundle.OperatorURL, Manifest("capi-operator-system", OperatorImage, "--leader-elect"))
	s.Serve(bundle.CertManagerURL, Manifest("cert-manager", CertManagerImage, "--acme-http01-solver-image="+SolverImage))
	for _, reference := range []string{CoreImage, OperatorImage, CertManagerImage, SolverImage} {
		s.Publish(reference, s.RandomImage())
	}

	folder := filepath.Join(s.Dist, "infrastructure-omnebula", version)
	s.write(filepath.Join(folder, "metadata.yaml"), metadata(version))
	s.write(filepath.Join(folder, "infrastructure-components.yaml"), Manifest("omnebula-system", release.DefaultImage+":"+version, "--leader-elect"))
	NewWithT(t).Expect(image.WriteLayout(filepath.Join(s.Dist, "oci", "manager"), version, s.RandomImage())).To(Succeed())
	return s
}

// Serve offers a file under a path or its GitHub URL, and returns where it is on disk.
func (s *Sources) Serve(location string, data []byte) string {
	path := filepath.Join(s.files, strings.TrimPrefix(location, "https://github.com"))
	s.write(path, data)
	return path
}

func (s *Sources) write(path string, data []byte) {
	g := NewWithT(s.t)
	g.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
}

// Publish mirrors content under a full name.
func (s *Sources) Publish(reference string, content remote.Taggable) {
	g := NewWithT(s.t)
	mirrored, err := name.ParseReference(s.server.Listener.Addr().String() + "/" + reference)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(remote.Push(mirrored, content, remote.WithTransport(s.server.Client().Transport))).To(Succeed())
}

// RandomImage is built for linux/amd64 and linux/arm64.
func (s *Sources) RandomImage() v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for _, architecture := range []string{"amd64", "arm64"} {
		img, err := random.Image(64, 1)
		NewWithT(s.t).Expect(err).NotTo(HaveOccurred())
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: img, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}},
		})
	}
	return index
}

func metadata(version string) []byte {
	var major, minor int
	_, _ = fmt.Sscanf(version, "v%d.%d", &major, &minor)
	return fmt.Appendf(nil, "releaseSeries: [{major: %d, minor: %d, contract: v1beta2}]\n", major, minor)
}

// Manifest is a Namespace and a Deployment.
func Manifest(namespace, image, arg string) []byte {
	return fmt.Appendf(nil, `apiVersion: v1
kind: Namespace
metadata:
  name: %[1]s
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: manager
  namespace: %[1]s
spec:
  template:
    spec:
      containers:
      - name: manager
        image: "%s"
        args:
        - %s
`, namespace, image, arg)
}
