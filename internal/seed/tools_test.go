package seed

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	. "github.com/onsi/gomega"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/release"
)

func TestOnlyProxyAndTrustReachTheManagers(t *testing.T) {
	NewWithT(t).Expect(networkVariables([]string{
		"ONE_AUTH=admin:secret", "HTTPS_PROXY=http://proxy.example:3128", "no_proxy=.example", "KUBECONFIG=/k",
		"SSL_CERT_FILE=ca.pem", "SSL_CERT_DIR=/etc/certs:more",
	}, "/home/u")).To(Equal([]string{
		"HTTPS_PROXY=http://proxy.example:3128", "no_proxy=.example", "SSL_CERT_FILE=/home/u/ca.pem", "SSL_CERT_DIR=/etc/certs:/home/u/more",
	}))
}

func TestASeedTakesTheProvidersThatItHasProgramsFor(t *testing.T) {
	g := NewWithT(t)
	provider := func(kind clusterctlv1.ProviderType, name, version string) install.Provider {
		p := install.Provider{Type: kind, Name: name}
		p.Spec.Version = version
		return p
	}
	core := provider(clusterctlv1.CoreProviderType, "cluster-api", release.CoreVersion)
	ours := provider(clusterctlv1.BootstrapProviderType, release.Name, release.DefaultVersion)
	plan := install.Plan{Providers: []install.Provider{core, provider(clusterctlv1.BootstrapProviderType, "kubeadm", "v9.0.0"), ours}}
	g.Expect(runnable(plan).Providers).To(Equal([]install.Provider{core, ours}))
	g.Expect(CheckVersions(plan)).To(Succeed())

	plan.Providers[2].Spec.Version = "v9.0.0"
	g.Expect(CheckVersions(plan)).To(MatchError(ContainSubstring("bootstrap-omnebula is v9.0.0")))
}

func archiveOf(g Gomega, names ...string) io.Reader {
	var out bytes.Buffer
	packed := gzip.NewWriter(&out)
	entries := tar.NewWriter(packed)
	for _, name := range names {
		g.Expect(entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(name)), Mode: 0o755})).To(Succeed())
		g.Expect(entries.Write([]byte(name))).To(Equal(len(name)))
	}
	g.Expect(errors.Join(entries.Close(), packed.Close())).To(Succeed())
	return &out
}

func TestProgramsAreUnpackedWholeOrNotAtAll(t *testing.T) {
	g, parent := NewWithT(t), t.TempDir()
	dir := filepath.Join(parent, "programs")
	all := append([]string{"top/manifests/manager", "top/kubectl"}, toolsIn("top").paths()...)

	g.Expect(unpack(archiveOf(g, all[:len(all)-1]...), dir)).To(MatchError("it lacks manager"))
	altered := errors.New("the checksum differs")
	g.Expect(unpack(io.MultiReader(archiveOf(g, all...), iotest.ErrReader(altered)), dir)).To(MatchError(altered))
	g.Expect(os.ReadDir(parent)).To(BeEmpty())

	g.Expect(unpack(archiveOf(g, all...), dir)).To(Succeed())
	g.Expect(os.ReadDir(dir)).To(HaveLen(5))
	g.Expect(os.ReadFile(toolsIn(dir).Manager)).To(BeEquivalentTo("top/manager"))
}
