package profile_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/topology"
)

// labText returns the sample profile, with each old text replaced by the new one that follows it.
func labText(t testing.TB, oldNew ...string) string {
	data, err := os.ReadFile("testdata/lab.yaml")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	text := string(data)
	for i := 0; i < len(oldNew); i += 2 {
		NewWithT(t).Expect(text).To(ContainSubstring(oldNew[i]))
		text = strings.Replace(text, oldNew[i], oldNew[i+1], 1)
	}
	return text
}

func read(t testing.TB, text string) ([]*profile.Profile, manifest.Problems) {
	return profile.Read(t.Context(), []string{manifest.Stdin}, strings.NewReader(text))
}

func mustRead(t testing.TB, text string) *profile.Profile {
	t.Helper()
	profiles, problems := read(t, text)
	NewWithT(t).Expect(problems.Err()).To(Succeed())
	NewWithT(t).Expect(profiles).To(HaveLen(1))
	return profiles[0]
}

func lab(t testing.TB, oldNew ...string) *profile.Profile { return mustRead(t, labText(t, oldNew...)) }

func shipped(t testing.TB, family string) *profile.Profile {
	p, err := profile.Shipped(family)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return p
}

// typed returns inputs from pairs of name and text.
func typed(pairs ...string) map[string]profile.Value {
	inputs := map[string]profile.Value{}
	for i := 0; i < len(pairs); i += 2 {
		inputs[pairs[i]] = profile.Text(pairs[i+1])
	}
	return inputs
}

func classOf(t testing.TB, p *profile.Profile, namespace string) topology.Class {
	t.Helper()
	g := NewWithT(t)
	objects, err := p.Build(t.Context(), namespace)
	g.Expect(err).NotTo(HaveOccurred())
	class := topology.Class{ClusterClass: &clusterv1.ClusterClass{}, Templates: map[clusterv1.ClusterClassTemplateReference]*unstructured.Unstructured{}}
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(objects[len(objects)-1].Object, class.ClusterClass)).To(Succeed())
	for _, o := range objects[:len(objects)-1] {
		class.Templates[clusterv1.ClusterClassTemplateReference{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Name: o.GetName()}] = o
	}
	return class
}

func clusterWith(namespace string, topology clusterv1.Topology) *clusterv1.Cluster {
	return &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "web"}, Spec: clusterv1.ClusterSpec{Topology: topology}}
}

// labTopology is a valid topology of the sample with some fields replaced, as a user of Git would write it.
func labTopology(t testing.TB, fields ...string) clusterv1.Topology {
	t.Helper()
	merged := map[string]any{}
	for _, text := range append([]string{"{classRef: {name: lab}, version: v1.35.0, variables: [{name: network, value: private}]}"}, fields...) {
		var layer map[string]any
		NewWithT(t).Expect(yaml.Unmarshal([]byte(text), &layer)).To(Succeed())
		maps.Copy(merged, layer)
	}
	text, err := yaml.Marshal(merged)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	var result clusterv1.Topology
	NewWithT(t).Expect(yaml.UnmarshalStrict(text, &result)).To(Succeed())
	return result
}
