package dist_test

import (
	"io"
	"log"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	testregistry "github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content/file"
	orasremote "oras.land/oras-go/v2/registry/remote"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/repository"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/omnebula/omnebula/internal/dist"
	"github.com/omnebula/omnebula/internal/release"
)

func ours(g Gomega) []release.Provider {
	providers, err := release.Providers(release.Options{Version: version})
	g.Expect(err).NotTo(HaveOccurred())
	return providers
}

func withCore(g Gomega) []release.Provider {
	return append(ours(g), release.Provider{Name: "cluster-api", Type: clusterctlv1.CoreProviderType, Version: release.CoreVersion})
}

func checkRepository(t *testing.T, g Gomega, dir string) {
	clusterctl, err := config.New(t.Context(), filepath.Join(dir, release.ConfigFile))
	g.Expect(err).NotTo(HaveOccurred())
	for _, p := range withCore(g) {
		entry, err := clusterctl.Providers().Get(p.Name, p.Type)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(entry.URL()).To(HavePrefix("file://"))
		repo, err := repository.New(t.Context(), entry, clusterctl)
		g.Expect(err).NotTo(HaveOccurred())
		components, err := repo.Components().Get(t.Context(), repository.ComponentsOptions{Version: p.Version})
		g.Expect(err).NotTo(HaveOccurred())
		if p.Name == release.Name {
			g.Expect(components.Images()).To(ConsistOf(registry + "/manager:" + version))
		}
	}
}

func checkOperatorObjects(_ *testing.T, g Gomega, dir string) {
	g.Expect(string(read(g, dir, dist.OperatorDir, release.OperatorFile))).To(ContainSubstring(release.OperatorImage))
	for form, want := range map[string]string{
		"url":      "url: https://github.com/omnebula/omnebula/releases/" + version + "/control-plane-components.yaml\n",
		"oci":      "oci: " + registry + "/control-plane-omnebula\n",
		"selector": "provider.cluster.x-k8s.io/version: " + version + "\n",
	} {
		resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), filepath.Join(dir, dist.OperatorDir, form))
		g.Expect(err).NotTo(HaveOccurred())
		objects := map[string]string{}
		for _, resource := range resources.Resources() {
			objects[resource.GetKind()] = resource.MustYaml()
		}
		for _, p := range withCore(g) {
			g.Expect(objects).To(HaveKeyWithValue(string(p.Type), ContainSubstring("version: "+p.Version)), form)
		}
		g.Expect(objects["ControlPlaneProvider"]).To(ContainSubstring(want))
		g.Expect(objects["CoreProvider"]).To(ContainSubstring("ClusterTopology: true"))
		hasConfigMap := objects["ConfigMap"] != ""
		g.Expect(hasConfigMap).To(Equal(form == "selector"))
	}
}

// checkArtifacts pushes each artifact, and pulls its files by title with the library that the operator uses.
func checkArtifacts(t *testing.T, g Gomega, dir string) {
	server := httptest.NewServer(testregistry.New(testregistry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	for _, p := range withCore(g) {
		index, err := layout.ImageIndexFromPath(filepath.Join(dir, dist.OCIDir, p.Label()))
		g.Expect(err).NotTo(HaveOccurred())
		artifact, err := index.Image(onlyEntry(g, index, p.Version))
		g.Expect(err).NotTo(HaveOccurred())
		tag, err := name.NewTag(strings.TrimPrefix(server.URL, "http://") + "/" + p.Label() + ":" + p.Version)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(remote.Write(tag, artifact)).To(Succeed())

		source, err := orasremote.NewRepository(tag.String())
		g.Expect(err).NotTo(HaveOccurred())
		source.PlainHTTP = true
		pulled := t.TempDir()
		store, err := file.New(pulled)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(oras.Copy(t.Context(), source, p.Version, store, "", oras.DefaultCopyOptions)).Error().NotTo(HaveOccurred())
		g.Expect(store.Close()).To(Succeed())
		released := sums(g, filepath.Join(dir, p.Label(), p.Version))
		g.Expect(sums(g, pulled)).To(Equal(map[string]string{
			"metadata.yaml": released["metadata.yaml"], p.ComponentsFile(): released[p.ComponentsFile()],
		}))
	}
}

func checkAssets(_ *testing.T, g Gomega, dir string) {
	assets := sums(g, filepath.Join(dir, dist.AssetsDir))
	for _, p := range ours(g) {
		for name, sum := range sums(g, filepath.Join(dir, p.Label(), version)) {
			g.Expect(assets).To(HaveKeyWithValue(name, sum))
		}
	}
	g.Expect(names(g, dir, dist.AssetsDir)).To(And(HaveLen(len(assets)), Not(ContainElement("core-components.yaml")), ContainElements(
		"cluster-template.yaml", "cluster-template-omni.yaml", "cluster-template-omni-class.yaml",
		"cluster-template-autoscaler.yaml", "cluster-template-kubeadm.yaml", "cluster-template-rke2.yaml", "cluster-template-router.yaml",
		"cluster-template-openchami.yaml", "cluster-template-hybrid.yaml", "cluster-template-topology.yaml",
		"clusterclass-general.yaml", "clusterclass-registered.yaml", "clusterclass-openchami.yaml",
		"providers-url.yaml", "providers-oci.yaml", "providers-selector.yaml", "sbom.cdx.json",
	)))
}
