package bundle_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/bundle/bundletest"
	"github.com/omnebula/omnebula/internal/image"
)

const version = "v0.1.3"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func create(t *testing.T, s *bundletest.Sources) (*bundle.Bundle, string) {
	t.Helper()
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "bundle.tar")
	digest, err := bundle.Create(t.Context(), path, s.Contents, io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	b, err := bundle.Open(path)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = b.Close() })
	g.Expect(b.Digest).To(Equal(digest))
	return b, path
}

func packChart(metadata string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	for _, file := range [][2]string{{"chart/Chart.yaml", metadata}, {"chart/charts/inner/Chart.yaml", "name: inner"}} {
		_ = files.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))})
		must(io.WriteString(files, file[1]))
	}
	_, _ = files.Close(), zipped.Close()
	return packed.Bytes()
}

func TestFilesAndProgramsCrossTheGap(t *testing.T) {
	g, s := NewWithT(t), bundletest.NewSources(t, version)
	disk := bytes.Repeat([]byte("disk"), 1000)
	s.Serve("talos v1.raw", disk)
	s.Files = []string{s.URL + "/talos%20v1.raw?token=secret", s.Serve("copy.raw", disk), s.Serve("empty", nil)}
	s.Programs = []string{s.Serve("tool", []byte("#!/bin/sh")), filepath.Dir(s.Serve("data/a/b.yaml", []byte("b"))) + "/.."}
	b, path := create(t, s)

	dir := t.TempDir()
	g.Expect(b.Unpack(t.Context(), dir, io.Discard)).To(Succeed())
	g.Expect(os.ReadFile(dir + "/files/talos v1.raw")).To(Equal(disk))
	g.Expect(os.ReadFile(dir + "/files/copy.raw")).To(Equal(disk))
	g.Expect(os.ReadFile(dir + "/files/empty")).To(BeEmpty())
	g.Expect(os.ReadFile(dir + "/manifests/cert-manager.yaml")).To(ContainSubstring(bundletest.SolverImage))
	g.Expect(os.Stat(dir + "/programs/tool")).To(HaveField("Mode()", os.FileMode(0o755)))
	g.Expect(os.Stat(dir + "/programs/data/a/b.yaml")).To(HaveField("Mode()", os.FileMode(0o644)))

	archive := must(os.ReadFile(path))
	g.Expect(bytes.Count(archive, disk)).To(Equal(1), "equal content is stored once")
	g.Expect(bytes.Contains(archive, []byte("token=secret"))).To(BeFalse())
	again, _ := create(t, s)
	g.Expect(again.Digest).To(Equal(b.Digest), "the same input gives the same bundle")
}

func TestTheLinuxArchivesUnpackAsARelease(t *testing.T) {
	g, s, dir := NewWithT(t), bundletest.NewSources(t, version), t.TempDir()
	const name = "omnebula_" + version + "_linux_arm64.tar.gz"
	s.Archives = true
	g.Expect(os.CopyFS(s.Dist+"/assets", fstest.MapFS{
		name: {Data: []byte("linux")}, "omnebula_" + version + "_darwin_arm64.tar.gz": {Data: []byte("darwin")},
	})).To(Succeed())
	b, _ := create(t, s)
	g.Expect(b.Unpack(t.Context(), dir, io.Discard)).To(Succeed())
	g.Expect(os.ReadDir(dir + "/files/release")).To(HaveLen(2))
	g.Expect(os.ReadFile(dir + "/files/release/" + name)).To(BeEquivalentTo("linux"))
	g.Expect(os.ReadFile(dir + "/files/release/checksums.txt")).To(Equal(fmt.Appendf(nil, "%x  %s\n", sha256.Sum256([]byte("linux")), name)))
}

func TestFailedCreateSaysWhyAndKeepsTheOldFile(t *testing.T) {
	short := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") }))
	defer short.Close()
	type sources = *bundletest.Sources
	for want, spoil := range map[string]func(sources){
		"`make release` wrote":           func(s sources) { s.Dist = t.TempDir() },
		"does not look like v1.2.3":      func(s sources) { s.Dist = bundletest.NewSources(t, "0.1").Dist },
		"has no programs for Linux":      func(s sources) { s.Archives = true },
		"404 Not Found":                  func(s sources) { s.Files = []string{s.URL + "/absent"} },
		"only with --plain-http":         func(s sources) { s.Files = []string{short.URL + "/disk"} },
		"unexpected EOF":                 func(s sources) { s.Files, s.Access.PlainHTTP = []string{short.URL + "/disk"}, true },
		"pass it with --ca-file":         func(s sources) { s.Access.CA = "" },
		"not a regular file":             func(s sources) { s.Files = []string{os.DevNull} },
		"would both become files/x":      func(s sources) { s.Files = []string{s.Serve("a/x", []byte("a")), s.Serve("b/x", []byte("b"))} },
		"not a chart":                    func(s sources) { s.Charts = []string{s.Serve("chart.tgz", []byte("<html>"))} },
		"not a valid repository name":    func(s sources) { s.Charts = []string{s.Serve("c.tgz", packChart("{name: ../x, version: 1.0.0}"))} },
		"not a Helm chart":               func(s sources) { s.Charts = []string{"oci://" + bundletest.SolverImage} },
		"name its version":               func(s sources) { s.Charts = []string{"oci://quay.io/charts/cni"} },
		"adding the image quay.io/no:v1": func(s sources) { s.Images = []string{"quay.io/no:v1"} },
		"not built for linux/s390x":      func(s sources) { s.Platforms = []v1.Platform{{OS: "linux", Architecture: "s390x"}} },
		"start a Kubernetes object":      func(s sources) { s.Serve(bundle.OperatorURL, []byte("<html>Log in</html>")) },
		"names no image":                 func(s sources) { s.Serve(bundle.CertManagerURL, []byte("kind: Namespace")) },
		"no release series":              func(s sources) { s.Serve(bundle.CoreURL+"/metadata.yaml", []byte("releaseSeries: []")) },
		"over the limit of 16 MiB":       func(s sources) { s.Operator = s.Serve("huge.yaml", make([]byte, 17<<20)) },
	} {
		t.Run(want, func(t *testing.T) {
			g, s, dir := NewWithT(t), bundletest.NewSources(t, version), t.TempDir()
			g.Expect(os.WriteFile(dir+"/b.tar", []byte("old"), 0o600)).To(Succeed())
			spoil(s)
			g.Expect(bundle.Create(t.Context(), dir+"/b.tar", s.Contents, io.Discard)).Error().To(MatchError(ContainSubstring(want)))
			g.Expect(os.ReadDir(dir)).To(HaveLen(1))
			g.Expect(os.ReadFile(dir + "/b.tar")).To(BeEquivalentTo("old"))
		})
	}
}

func TestABundleDoesNotPackItself(t *testing.T) {
	s, dir := bundletest.NewSources(t, version), t.TempDir()
	s.Files = []string{dir}
	NewWithT(t).Expect(bundle.Create(t.Context(), dir+"/b.tar", s.Contents, io.Discard)).Error().To(MatchError(ContainSubstring("a folder that it holds")))
}

func TestInterruptedCreateLeavesNothing(t *testing.T) {
	g, s, dir := NewWithT(t), bundletest.NewSources(t, version), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(bundle.Create(ctx, dir+"/b.tar", s.Contents, io.Discard)).Error().To(MatchError(context.Canceled))
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
}

// zeros is a layer that takes no memory.
type zeros int64

func (z zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }
func (z zeros) Compressed() (io.ReadCloser, error) {
	return io.NopCloser(io.LimitReader(z, int64(z))), nil
}
func (z zeros) Size() (int64, error)                { return int64(z), nil }
func (z zeros) MediaType() (types.MediaType, error) { return types.OCIUncompressedLayer, nil }
func (z zeros) DiffID() (v1.Hash, error)            { return z.Digest() }
func (z zeros) Digest() (v1.Hash, error) {
	digest, _, err := v1.SHA256(must(z.Compressed()))
	return digest, err
}

// forgetfulRegistry accepts everything and keeps nothing, so that what is allocated is the client's.
func forgetfulRegistry(w http.ResponseWriter, request *http.Request) {
	_, _ = io.Copy(io.Discard, request.Body)
	w.Header().Set("Location", "/v2/upload")
	switch {
	case request.URL.Path == "/v2/":
	case request.Method == http.MethodPut:
		w.WriteHeader(http.StatusCreated)
	case request.Method == http.MethodPost || request.Method == http.MethodPatch:
		w.WriteHeader(http.StatusAccepted)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func TestMemoryDoesNotGrowWithTheArchive(t *testing.T) {
	const size = 64 << 20
	g, s := NewWithT(t), bundletest.NewSources(t, version)
	g.Expect(os.Truncate(s.Serve("disk.raw", []byte("boot")), size)).To(Succeed())
	s.Files = []string{s.URL + "/disk.raw"}
	large := must(mutate.AppendLayers(image.Empty(types.OCIConfigJSON), must(partial.CompressedToLayer(zeros(size)))))
	g.Expect(must(layout.Write(s.Dist+"/oci/manager", empty.Index)).
		AppendImage(large, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": version}))).To(Succeed())
	server := httptest.NewServer(http.HandlerFunc(forgetfulRegistry))
	defer server.Close()
	target := must(bundle.ParseTarget(server.URL, bundle.Access{PlainHTTP: true}))

	allocatedBy := func(step func()) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		step()
		runtime.ReadMemStats(&after)
		t.Log(bundle.Size(after.TotalAlloc - before.TotalAlloc))
		return after.TotalAlloc - before.TotalAlloc
	}
	var b *bundle.Bundle
	var path string
	var log strings.Builder
	little := BeNumerically("<", size/2)
	g.Expect(allocatedBy(func() { b, path = create(t, s) })).To(little, "create")
	g.Expect(os.Stat(path)).To(HaveField("Size()", BeNumerically(">", 2*size)))
	g.Expect(allocatedBy(func() { g.Expect(b.Unpack(t.Context(), t.TempDir(), io.Discard)).To(Succeed()) })).To(little, "unpack")
	g.Expect(allocatedBy(func() { g.Expect(b.Push(t.Context(), bundle.PushOptions{Target: target, Log: &log})).To(Succeed()) })).To(little, "push")
	g.Expect(log.String()).To(ContainSubstring("Pushing image manager:" + version + " (64 MiB)"))
}
