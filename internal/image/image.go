// Package image makes container images of static Go programs, without a container engine.
// The same program always gives the same image.
package image

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is numeric, so that a kubelet can verify runAsNonRoot.
const user = "65532:65532"

// Manager returns the image that runs the program at binary as /manager, for the platform that it was built for.
func Manager(binary, version string) (v1.Image, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	platform, err := platformOf(program)
	if err != nil {
		return nil, fmt.Errorf("%s cannot go into an image: %w", binary, err)
	}
	// The roots have a layer of their own, which releases share.
	roots, err := layer(dir("etc/"), dir("etc/ssl/"), dir("etc/ssl/certs/"), file{"etc/ssl/certs/ca-certificates.crt", 0o644, caRoots()})
	if err != nil {
		return nil, err
	}
	manager, err := layer(file{"manager", 0o755, program})
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(Empty(types.OCIConfigJSON), &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, Created: v1.Time{Time: time.Unix(0, 0).UTC()},
		RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/manager"}, User: user, WorkingDir: "/", Labels: map[string]string{
			ocispec.AnnotationTitle:    "Omnebula manager",
			ocispec.AnnotationVersion:  version,
			ocispec.AnnotationLicenses: "Apache-2.0",
		}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, roots, manager)
}

// Empty returns an OCI manifest without layers, whose configuration has the given media type.
func Empty(config types.MediaType) v1.Image {
	return mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), config)
}

func platformOf(program []byte) (v1.Platform, error) {
	info, err := buildinfo.Read(bytes.NewReader(program))
	if err != nil {
		return v1.Platform{}, err
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" {
		return v1.Platform{}, fmt.Errorf("it was built for %s: set GOOS=linux", settings["GOOS"])
	}
	if settings["CGO_ENABLED"] != "0" {
		return v1.Platform{}, errors.New("it may need a C library: build it with CGO_ENABLED=0")
	}
	return v1.Platform{OS: "linux", Architecture: settings["GOARCH"]}, nil
}

// caRoots is Mozilla's trust store, as pinned in go.mod. Roots that are trusted only
// with a constraint are left out, as PEM cannot express one.
func caRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}

// file is an entry of a layer. The name of a folder ends with a slash.
type file struct {
	name string
	mode int64
	data []byte
}

func dir(name string) file { return file{name: name, mode: 0o755} }

func layer(files ...file) (v1.Layer, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.data))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
