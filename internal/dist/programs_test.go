package dist_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/x509"
	"debug/elf"
	"encoding/json"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/dist"
	"github.com/omnebula/omnebula/internal/release"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

type entry struct {
	Mode int64
	Data []byte
}

func untar(g Gomega, archive io.Reader) map[string]entry {
	entries := map[string]entry{}
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return entries
		}
		g.Expect(err).NotTo(HaveOccurred())
		data, err := io.ReadAll(r)
		g.Expect(err).NotTo(HaveOccurred())
		entries[header.Name] = entry{header.Mode, data}
	}
}

func expectStaticProgram(g Gomega, program entry, arch string) {
	g.Expect(program.Mode).To(BeEquivalentTo(0o755))
	file, err := elf.NewFile(bytes.NewReader(program.Data))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(file.Machine).To(Equal(machines[arch]))
	g.Expect(file.Section(".interp")).To(BeNil())
}

func onlyEntry(g Gomega, index v1.ImageIndex, tag string) v1.Hash {
	manifest, err := index.IndexManifest()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(manifest.Manifests).To(ConsistOf(HaveField("Annotations", HaveKeyWithValue("org.opencontainers.image.ref.name", tag))))
	return manifest.Manifests[0].Digest
}

func checkImage(_ *testing.T, g Gomega, dir string) {
	root, err := layout.ImageIndexFromPath(filepath.Join(dir, dist.OCIDir, "manager"))
	g.Expect(err).NotTo(HaveOccurred())
	index, err := root.ImageIndex(onlyEntry(g, root, version))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(validate.Index(index)).To(Succeed())
	manifest, err := index.IndexManifest()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(manifest.Manifests).To(HaveExactElements(HaveField("Platform.String()", "linux/amd64"), HaveField("Platform.String()", "linux/arm64")))

	for _, descriptor := range manifest.Manifests {
		img, err := index.Image(descriptor.Digest)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(img.ConfigFile()).To(HaveField("Config", And(HaveField("User", "65532:65532"), HaveField("Entrypoint", ConsistOf("/manager")))))
		files := untar(g, mutate.Extract(img))
		expectStaticProgram(g, files["manager"], descriptor.Platform.Architecture)
		roots := files["etc/ssl/certs/ca-certificates.crt"]
		g.Expect(roots.Mode).To(BeEquivalentTo(0o644))
		g.Expect(x509.NewCertPool().AppendCertsFromPEM(roots.Data)).To(BeTrue())
		g.Expect(bytes.Count(roots.Data, []byte("BEGIN CERTIFICATE"))).To(BeNumerically(">", 50))
	}
}

func checkCLI(t *testing.T, g Gomega, dir string) {
	g.Expect(exec.CommandContext(t.Context(), filepath.Join(dir, dist.BinDir, "omnebula")).CombinedOutput()).To(And(
		ContainSubstring("/internal/version.version="+version),
		ContainSubstring("/internal/release.DefaultVersion="+version),
		ContainSubstring("/internal/release.DefaultRegistry="+registry+"\n"),
	))
	bin := sums(g, filepath.Join(dir, dist.BinDir))
	g.Expect(bin).To(HaveKey("manifests/cluster-api/" + release.CoreVersion + "/core-components.yaml"))

	for arch := range machines {
		name := "omnebula_" + version + "_linux_" + arch
		archive, err := gzip.NewReader(bytes.NewReader(read(g, dir, dist.AssetsDir, name+".tar.gz")))
		g.Expect(err).NotTo(HaveOccurred())
		files := untar(g, archive)
		for file := range bin {
			g.Expect(files[name+"/"+file].Data).NotTo(BeEmpty(), file)
		}
		for _, program := range []string{"omnebula", "manager", "clusterctl", "capi-core", "capi-operator"} {
			expectStaticProgram(g, files[name+"/"+program], arch)
		}
		for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kubectl"} {
			g.Expect(files[name+"/"+program]).To(Equal(entry{0o755, []byte(program + " " + arch)}))
		}
	}
}

func checkSBOM(_ *testing.T, g Gomega, dir string) {
	var bom struct {
		Components []struct {
			Ref    string `json:"bom-ref"`
			Hashes []struct{ Content string }
		}
		Dependencies []struct {
			Ref       string
			DependsOn []string
		}
	}
	g.Expect(json.Unmarshal(read(g, dir, "sbom.cdx.json"), &bom)).To(Succeed())
	cli := runtime.GOOS + "/" + runtime.GOARCH + "/omnebula"
	g.Expect(bom.Components).To(ContainElements(
		And(HaveField("Ref", cli), HaveField("Hashes", ConsistOf(HaveField("Content", sums(g, filepath.Join(dir, dist.BinDir))["omnebula"])))),
		HaveField("Ref", "linux/arm64/manager"),
	))
	g.Expect(bom.Dependencies).To(ContainElement(And(HaveField("Ref", cli), HaveField("DependsOn", ConsistOf(
		HavePrefix("pkg:golang/stdlib@1."), "pkg:golang/github.com/omnebula/omnebula@"+version,
	)))))
	for _, dependency := range bom.Dependencies {
		for _, ref := range dependency.DependsOn {
			g.Expect(bom.Components).To(ContainElement(HaveField("Ref", ref)))
		}
	}
}
