package offline_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/profile"
)

// catalog returns the cluster of examples/catalog, followed by the connections and the class that is built there.
func catalog(t testing.TB) string {
	t.Helper()
	g := NewWithT(t)
	const dir = "../../examples/catalog/"
	var documents []string
	for _, file := range []string{"clusters/web.yaml", "connections/connections.yaml", "plans/workspace-1.yaml"} {
		text, err := os.ReadFile(dir + file)
		g.Expect(err).NotTo(HaveOccurred())
		documents = append(documents, string(text))
	}
	families, problems := profile.Read(t.Context(), []string{dir + "profiles"}, nil)
	g.Expect(problems).To(BeEmpty())
	objects, err := families[0].Build(t.Context(), "default")
	g.Expect(err).NotTo(HaveOccurred())
	for _, obj := range objects {
		text, err := yaml.Marshal(obj)
		g.Expect(err).NotTo(HaveOccurred())
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "---\n")
}

func TestAClusterIsCheckedAgainstItsProfile(t *testing.T) {
	valid := catalog(t)
	NewWithT(t).Expect(clusterOf(t, valid).OmniName).To(Equal("default_web"))
	for name, c := range map[string]struct{ old, replacement, want string }{
		"version":              {"v1.34.3", "v1.34.2", `f:9: Cluster web: .*v1.34.3, v1.35.0`},
		"control-plane size":   {"{replicas: 1}", "{replicas: 3}", `f:14: Cluster web: .*standalone`},
		"flavour":              {"class: medium", "class: huge", `f:18: Cluster web: .*huge.*small, medium`},
		"locked value":         {"class: medium", "class: medium, variables: {overrides: [{name: vcpu, value: 8}]}", `f:18: Cluster web: .*vcpu`},
		"missing input":        {"      - {name: publicNetwork, value: public}\n", "", `f:10: Cluster web: .*publicNetwork`},
		"connection elsewhere": {"  name: omni\n", "  name: other\n", `OmniConnection default/omni is not in the manifests`},
	} {
		t.Run(name, func(t *testing.T) {
			problems := load(t, edit(valid, c.old, c.replacement), false).Problems.Errors()
			NewWithT(t).Expect(problems).To(ConsistOf(HaveField("String()", MatchRegexp(c.want))))
		})
	}
}

func BenchmarkValidate200Topologies(b *testing.B) {
	g := NewWithT(b)
	cluster, text, _ := strings.Cut(catalog(b), "---\n")
	for i := range 200 {
		text += "---\n" + edit(cluster, "name: web", fmt.Sprint("name: web", i))
	}
	documents, _ := manifest.Parse("f", []byte(text))
	for b.Loop() {
		manifests, err := offline.Load(b.Context(), documents, offline.Options{Namespace: "default"})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(manifests.Clusters).To(HaveLen(200))
	}
}
