package seedvm

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/bundle/bundletest"
	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/up"
)

func inputOf(t *testing.T, text string) *up.Input {
	documents, problems := manifest.Parse("cluster.yaml", []byte(text))
	NewWithT(t).Expect(problems).To(BeEmpty())
	return &up.Input{Namespace: "default", Name: "prod", Documents: documents}
}

func TestSiteOf(t *testing.T) {
	const (
		object     = "---\napiVersion: infrastructure.cluster.x-k8s.io/v1alpha1\nkind: OpenNebula"
		secret     = "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {auth: 'me:word'}}\n"
		ours       = object + "Connection\nmetadata: {name: ours}\nspec: {endpoint: 'https://ours', secretRef: {name: login}}\n"
		another    = object + "Connection\nmetadata: {name: another}\nspec: {endpoint: 'https://another', secretRef: {name: login}}\n"
		cluster    = object + "Cluster\nmetadata: {name: prod}\nspec: {connectionRef: {name: ours}, networks: {public: {id: 7}}}\n"
		onMachines = object + "MachineTemplate\nmetadata: {name: prod}\nspec: {template: {spec: {networks: [{name: lan}]}}}\n"
	)
	g := NewWithT(t)
	for text, network := range map[string]string{secret + another + ours + onMachines + cluster: "7", secret + ours + onMachines: "lan", secret + ours: ""} {
		s, err := siteOf(inputOf(t, text))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect([]string{s.connection.Endpoint, s.connection.Credential, s.network}).To(Equal([]string{"https://ours", "me:word", network}))
	}
	g.Expect(siteOf(inputOf(t, secret+ours+another))).Error().To(MatchError(ContainSubstring("the manifests have 2")))
	g.Expect(siteOf(inputOf(t, ours))).Error().To(MatchError(ContainSubstring("Secret login does not exist")))
}

func TestAJobCarriesWhatTheVMLacks(t *testing.T) {
	g, certManager := NewWithT(t), filepath.Join(t.TempDir(), "cert-manager.yaml")
	g.Expect(os.WriteFile(certManager, []byte("kind: List"), 0o600)).To(Succeed())
	given := up.Options{
		Input:   inputOf(t, "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {key: c2VjcmV0}}"),
		Install: install.Options{Dist: "/home/me/dist", CertManager: certManager, Password: "robot's"},
	}
	job, err := newJob(given)
	g.Expect(err).NotTo(HaveOccurred())
	key := newSpecKey()
	sealed, err := seal(key, forOrder, job)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.Remove(certManager)).To(Succeed())

	job, err = open[Job](key, forOrder, sealed)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(job.secrets()).To(ConsistOf("robot's", "secret"))
	g.Expect(job.documents()).To(ConsistOf(HaveField("JSON", MatchJSON(given.Input.Documents[0].JSON))))
	inVM, err := LocalSeed{Dir: t.TempDir()}.options(job)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(inVM.Install).To(And(HaveField("Dist", ""), HaveField("Password", "robot's")))
	g.Expect(os.ReadFile(inVM.Install.CertManager)).To(BeEquivalentTo("kind: List"))

	given.Install = install.Options{Mirrors: map[string]string{"https://github.com": "/srv/mirror"}}
	g.Expect(newJob(given)).Error().To(MatchError(ContainSubstring("is a folder")))
}

func TestTheProgramsComeFromABundle(t *testing.T) {
	r, sources := newSerialRig(t), bundletest.NewSources(t, "v1.2.3")
	r.bundle = filepath.Join(t.TempDir(), "bundle.tar")
	r.settings.Programs = r.url + "/bundle.tar"
	r.Expect(bundle.Create(t.Context(), r.bundle, sources.Contents, io.Discard)).Error().NotTo(HaveOccurred())
	r.Expect(r.launch()).To(MatchError(ContainSubstring("does not hold omnebula_v1.2.3_linux_amd64.tar.gz")))

	sources.Files = []string{sources.Serve(release.ArchiveName("v1.2.3", "linux", "amd64"), r.archive)}
	digest, err := bundle.Create(t.Context(), r.bundle, sources.Contents, io.Discard)
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(newJob(up.Options{Input: &up.Input{}, Install: install.Options{Bundle: r.bundle}})).To(HaveField("Install.BundleDigest", digest.String()))
	r.set("ready")
	r.Expect(r.launch()).To(Succeed())
	r.Expect(r.cluster.has("made")).To(BeTrue())
	r.expectNothingLeft()
}
