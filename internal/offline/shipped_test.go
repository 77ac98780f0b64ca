package offline_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/profile"
)

// generate reads a file with its variables filled in by clusterctl's processor.
func generate(g Gomega, name, cluster string) []manifest.Document {
	variables := map[string]string{
		"CLUSTER_NAME": cluster, "KUBERNETES_VERSION": "v1.34.3", "TALOS_VERSION": "v1.12.6",
		"CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "2",
		"ONE_XMLRPC": "http://one.example:2633/RPC2", "ONE_AUTH": "user:password", "OPENNEBULA_IMAGE": "talos", "OPENNEBULA_NETWORK": "private",
		"OPENNEBULA_PUBLIC_NETWORK": "public", "OPENNEBULA_PRIVATE_NETWORK": "private",
		"OPENNEBULA_ROUTER_IMAGE_URL": "https://images.example/router.qcow2", "OPENNEBULA_LINUX_IMAGE_URL": "https://images.example/linux.qcow2",
		"OMNI_ENDPOINT": "https://omni.example", "OMNI_SERVICE_ACCOUNT_KEY": "a2V5",
		"CONTROL_PLANE_MACHINE_IDS": hostA, "WORKER_MACHINE_IDS": hostB + "," + hostC,
		"CONTROL_PLANE_MACHINE_CLASS": "small", "WORKER_MACHINE_CLASS": "large",
		"OPENCHAMI_URL": "https://chami.example", "OPENCHAMI_BOOT_URL": "https://chami.example/boot-service", "OPENCHAMI_GROUP": "compute",
		"OPENCHAMI_TOKEN": "a.hunter2.c", "OPENCHAMI_BMC_USERNAME": "root", "OPENCHAMI_BMC_PASSWORD": "hunter2",
	}
	data, err := os.ReadFile(name)
	g.Expect(err).NotTo(HaveOccurred())
	data, err = yamlprocessor.NewSimpleProcessor().Process(data, func(name string) (string, error) {
		if value, found := variables[name]; found {
			return value, nil
		}
		return "", os.ErrNotExist
	})
	g.Expect(err).NotTo(HaveOccurred())
	documents, problems := manifest.Parse(name, data)
	g.Expect(problems).To(BeEmpty())
	return documents
}

func expectValid(t *testing.T, documents []manifest.Document) {
	g := NewWithT(t)
	manifests, err := offline.Load(t.Context(), documents, offline.Options{Namespace: "default"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(manifests.Problems.Err()).To(Succeed())
	foreign := slices.DeleteFunc(slices.Clone(documents), func(d manifest.Document) bool {
		return !strings.HasPrefix(d.Kind, "Kubeadm") && !strings.HasPrefix(d.Kind, "RKE2")
	})
	if len(foreign) == 0 {
		g.Expect(manifests.Clusters).NotTo(BeEmpty())
	} else {
		g.Expect(manifests.Skipped).To(Equal(len(foreign)), "all but the other providers' objects are checked")
	}
}

func filesMatching(t *testing.T, pattern string) []string {
	names, err := filepath.Glob(pattern)
	NewWithT(t).Expect(names, err).NotTo(BeEmpty())
	return names
}

func TestShippedTemplatesAreValid(t *testing.T) {
	for _, name := range filesMatching(t, "../../templates/cluster-template*.yaml") {
		t.Run(filepath.Base(name), func(t *testing.T) {
			documents := generate(NewWithT(t), name, "demo")
			if strings.HasSuffix(name, "-topology.yaml") {
				documents = append(documents, classThatClusterctlAdds(t)...)
			}
			expectValid(t, documents)
		})
	}
}

func classThatClusterctlAdds(t *testing.T) []manifest.Document {
	g := NewWithT(t)
	general, err := profile.Shipped("general")
	g.Expect(err).NotTo(HaveOccurred())
	text, err := general.Manifests(t.Context(), "")
	g.Expect(err).NotTo(HaveOccurred())
	documents, problems := manifest.Parse("clusterclass-general.yaml", text)
	g.Expect(problems).To(BeEmpty())
	return documents
}

// An example adds to, or replaces objects of, clusters and connections that the reader already has.
func TestExamplesAreValid(t *testing.T) {
	var surroundings []manifest.Document
	for _, cluster := range []string{"prod", "pools", "site", "omni"} {
		surroundings = append(surroundings, generate(NewWithT(t), "../../templates/cluster-template.yaml", cluster)...)
	}
	for _, name := range filesMatching(t, "../../docs/examples/*.yaml") {
		t.Run(filepath.Base(name), func(t *testing.T) {
			documents := generate(NewWithT(t), name, "demo")
			for _, other := range surroundings {
				if !slices.ContainsFunc(documents, func(d manifest.Document) bool { return d.Kind == other.Kind && d.Name == other.Name }) {
					documents = append(documents, other)
				}
			}
			expectValid(t, documents)
		})
	}
}
