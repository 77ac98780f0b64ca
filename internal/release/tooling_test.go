package release_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/release"
)

const checkout = "../.."

func readFile(g Gomega, name string) []byte {
	data, err := os.ReadFile(name)
	g.Expect(err).NotTo(HaveOccurred())
	return data
}

// expectKustomization builds dir as plain kustomize does.
func expectKustomization(g Gomega, dir, label string) string {
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	g.Expect(err).NotTo(HaveOccurred())
	rendered, err := resources.AsYaml()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(resources.Resources()[0].GetLabels()).To(HaveKeyWithValue("cluster.x-k8s.io/provider", label))
	return string(rendered)
}

func componentsFiles(g Gomega) map[string]string {
	providers, err := release.Providers(release.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	files := map[string]string{}
	for _, p := range providers {
		files[p.Label()] = p.ComponentsFile()
	}
	return files
}

func TestTiltKnowsEveryProvider(t *testing.T) {
	g := NewWithT(t)
	var entries []struct {
		Name   string
		Config struct {
			Image, Version string
			Folder         string `json:"kustomize_folder"`
		}
	}
	g.Expect(yaml.Unmarshal(readFile(g, filepath.Join(checkout, "tilt-provider.yaml")), &entries)).To(Succeed())
	missing := componentsFiles(g)
	for _, entry := range entries {
		delete(missing, entry.Name)
		g.Expect(release.CheckVersion(entry.Config.Version)).To(Succeed())
		g.Expect(expectKustomization(g, filepath.Join(checkout, entry.Config.Folder), entry.Name)).To(ContainSubstring("image: " + entry.Config.Image + "\n"))
	}
	g.Expect(missing).To(BeEmpty())
}

func TestEveryProviderHasClusterctlSettings(t *testing.T) {
	g := NewWithT(t)
	files, err := filepath.Glob(filepath.Join(checkout, "*", "clusterctl-settings.json"))
	g.Expect(err).NotTo(HaveOccurred())
	found := map[string]string{}
	for _, file := range append(files, filepath.Join(checkout, "clusterctl-settings.json")) {
		var settings struct {
			Name   string
			Config struct{ ComponentsFile, ConfigFolder, NextVersion string }
		}
		g.Expect(json.Unmarshal(readFile(g, file), &settings)).To(Succeed())
		found[settings.Name] = settings.Config.ComponentsFile
		g.Expect(release.CheckVersion(settings.Config.NextVersion)).To(Succeed())
		g.Expect(filepath.Join(filepath.Dir(file), "metadata.yaml")).To(BeARegularFile())
		expectKustomization(g, filepath.Join(filepath.Dir(file), settings.Config.ConfigFolder), settings.Name)
	}
	g.Expect(found).To(Equal(componentsFiles(g)))
}
