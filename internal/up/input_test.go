package up

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/profile"
)

func parse(t *testing.T, text string) []manifest.Document {
	t.Helper()
	documents, problems := manifest.Parse("cluster.yaml", []byte(text))
	NewWithT(t).Expect(problems).To(BeEmpty())
	return documents
}

func cluster(name, spec string) string {
	return "---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: " + name + "}, spec: {" + spec + "}}\n"
}

func TestLoadRefuses(t *testing.T) {
	const foreign = "---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: OtherCluster, metadata: {name: a}, spec: {%s}}\n"
	for text, cause := range map[string]string{
		"":                                  "no Cluster",
		cluster("a", "") + cluster("b", ""): "a (cluster.yaml:2) and b (cluster.yaml:4)",
		cluster("a", "nonsense: 1"):         `unknown field "spec.nonsense"`,
		cluster("a", "paused: true"):        "never comes up",
		cluster("a", "") + strings.Replace(foreign, "%s", "adopt: {}", 1):                      "spec.adopt: `up` makes new clusters",
		cluster("a", "") + strings.Replace(foreign, "%s", "ownerID: x", 1):                     "spec.ownerID: `up` makes new clusters",
		cluster("a", "") + "---\n{apiVersion: v1, kind: Service, metadata: {generateName: a}}": "metadata.name is required",
	} {
		_, err := Load(t.Context(), parse(t, text), "default")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}

func TestLoadTakesTheClustersNamespaceAndOnlyObjects(t *testing.T) {
	g := NewWithT(t)
	in, err := Load(t.Context(), parse(t, cluster("a, namespace: prod", "")+
		"---\n{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}\n---\n{machine: {}}"), "default")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(in).To(And(HaveField("Namespace", "prod"), HaveField("Name", "a"), HaveField("Documents", HaveLen(1)), HaveField("Warnings", HaveLen(1))))
}

func TestLoadSeesThroughATopologyAndAppliesOnlyTheFiles(t *testing.T) {
	g := NewWithT(t)
	const catalog = "../../examples/catalog/"
	documents, problems := manifest.Read([]string{catalog + "connections", catalog + "clusters"}, nil)
	g.Expect(problems).To(BeEmpty())
	families, problems := profile.Read(t.Context(), []string{catalog + "profiles"}, nil)
	g.Expect(problems).To(BeEmpty())
	class, err := families[0].Build(t.Context(), "default")
	g.Expect(err).NotTo(HaveOccurred())
	for _, obj := range class {
		text, err := obj.MarshalJSON()
		g.Expect(err).NotTo(HaveOccurred())
		documents = append(documents, parse(t, string(text))...)
	}

	in, err := Load(t.Context(), documents, "default")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(in.omni).To(And(HaveField("OmniName", "default_web"), HaveField("Connection.Endpoint", "https://omni.example.com")))
	g.Expect(omniControlPlaneIn(in.expanded)).NotTo(BeNil())
	g.Expect(in.Documents).To(HaveLen(len(documents)))
}

func TestCanHostControllers(t *testing.T) {
	controlPlane := func(spec string) string {
		return "{apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniControlPlane, metadata: {name: a}, spec: {" + spec + "}}\n"
	}
	pool := func(spec string) string {
		return "---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: a}, spec: {" + spec + "}}\n"
	}
	example, err := os.ReadFile("../../docs/examples/no-workers.yaml")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	const noCNI = "patches: [{name: a, inline: {cluster: {network: {cni: {name: none}}}}}]"
	for _, c := range []struct {
		text            string
		refused, warned bool
	}{
		{text: cluster("a", "")},
		{text: string(example)},
		{text: controlPlane("") + pool("")},
		{text: controlPlane("") + pool("replicas: 0"), refused: true},
		{text: controlPlane("allowSchedulingOnControlPlanes: false"), refused: true},
		{text: controlPlane(noCNI) + pool(""), warned: true},
		{text: controlPlane("") + pool("") + `---
{apiVersion: v1, kind: ConfigMap, data: {patch: "cluster:\n  network:\n    cni:\n      name: none"}}`, warned: true},
		{text: controlPlane(noCNI+", manifests: [{name: cilium}]") + pool("")},
		{text: controlPlane(noCNI) + pool("") + "---\n{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: ClusterHelmRelease, metadata: {name: cilium}}"},
	} {
		warning, err := canHostControllers(parse(t, c.text), "a")
		NewWithT(t).Expect([]bool{err != nil, warning != ""}).To(Equal([]bool{c.refused, c.warned}), c.text)
	}
}
