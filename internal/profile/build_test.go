package profile_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/crdschema"
	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/topology"
)

// specs has the specs that Cluster API's own code makes of a topology, by kind. A control plane's comes before the groups'.
type specs map[string][]map[string]any

func expand(t *testing.T, class topology.Class, chosen clusterv1.Topology) specs {
	t.Helper()
	g, cluster := NewWithT(t), clusterWith(class.Namespace, chosen)
	g.Expect(class.Admit(t.Context(), cluster)).To(BeEmpty())
	expansion, faults := class.Expand(t.Context(), cluster)
	g.Expect(faults).To(BeEmpty())
	kinds, err := crdschema.Kinds()
	g.Expect(err).NotTo(HaveOccurred())
	found := specs{}
	for _, object := range expansion.Objects {
		if o, ours := object.(*unstructured.Unstructured); ours {
			unknown, invalid := kinds[o.GroupVersionKind()].Admit(t.Context(), o.DeepCopy().Object)
			g.Expect(unknown).To(BeEmpty())
			g.Expect(invalid).To(BeEmpty())
			spec, isTemplate, _ := unstructured.NestedMap(o.Object, "spec", "template", "spec")
			if !isTemplate {
				spec, _, _ = unstructured.NestedMap(o.Object, "spec")
			}
			found[o.GetKind()] = append(found[o.GetKind()], spec)
		}
	}
	return found
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func TestEveryShippedFlavourExpands(t *testing.T) {
	NewWithT(t).Expect(profile.ShippedFamilies()).To(Equal([]string{"general", "openchami", "registered"}))
	for _, family := range profile.ShippedFamilies() {
		g, p := NewWithT(t), shipped(t, family)
		class := classOf(t, p, "team")
		g.Expect(topology.CheckClass(t.Context(), class.ClusterClass)).To(BeEmpty())
		for _, flavour := range p.ControlPlane.Flavours {
			choice := profile.Choice{Flavour: flavour.Name}
			if family == "general" {
				choice.Inputs = typed(profile.PublicNetworkInput, "public", profile.PrivateNetworkInput, "private")
			}
			chosen, err := p.Topology("", choice)
			g.Expect(err).NotTo(HaveOccurred())
			for _, flavour := range p.NodeGroups.Flavours {
				group, err := p.NodeGroup(flavour.Name, profile.Choice{Flavour: flavour.Name})
				g.Expect(err).NotTo(HaveOccurred())
				chosen.Workers.MachineDeployments = append(chosen.Workers.MachineDeployments, group)
			}
			made := expand(t, class, chosen)
			g.Expect(made["OmniConfigTemplate"]).To(HaveLen(len(p.NodeGroups.Flavours)))
			if family == "general" {
				var sizes []any
				for _, spec := range made["OpenNebulaMachineTemplate"] {
					sizes = append(sizes, []any{spec["cpu"], spec["vcpu"], spec["memory"], spec["diskSize"]})
				}
				g.Expect(asJSON(sizes)).To(MatchJSON(`[["2", 2, "4096Mi", "16384Mi"], ["2", 2, "4096Mi", "16384Mi"], ["4", 4, "8192Mi", "32768Mi"], ["8", 8, "16384Mi", "65536Mi"]]`))
			}
		}
	}
}

func TestTheRouterImageIsANameOrAURL(t *testing.T) {
	for image, want := range map[string]string{
		"vrouter":                        `{"image": {"name": "vrouter"}}`,
		"https://images.example/r.qcow2": `{"image": {"url": "https://images.example/r.qcow2", "datastore": {"name": "default"}}}`,
	} {
		g, p := NewWithT(t), shipped(t, "general")
		g.Expect(p.SetSite(map[string]string{"routerImage": image})).To(Succeed())
		chosen, err := p.Topology("", profile.Choice{Inputs: typed("publicNetwork", "a", "privateNetwork", "b")})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(asJSON(expand(t, classOf(t, p, "team"), chosen)["OpenNebulaCluster"][0]["router"])).To(MatchJSON(want))
	}
}

// A changed machine or config template would replace machines. The control plane upgrades Talos in place.
func TestATalosVersionEditChangesOnlyTheControlPlanesVersion(t *testing.T) {
	for _, family := range profile.ShippedFamilies() {
		g, p := NewWithT(t), shipped(t, family)
		var choice profile.Choice
		if family == "general" {
			choice.Inputs = typed(profile.PublicNetworkInput, "public", profile.PrivateNetworkInput, "private")
		}
		chosen, err := p.Topology("", choice)
		g.Expect(err).NotTo(HaveOccurred())
		chosen.Workers.MachineDeployments = []clusterv1.MachineDeploymentTopology{{Name: "a", Class: p.NodeGroups.Flavours[0].Name}}
		want := expand(t, classOf(t, p, "team"), chosen)
		p.TalosVersion = "v1.13.2"
		want["OmniControlPlane"][0]["talos"] = map[string]any{"version": p.TalosVersion}
		got := expand(t, classOf(t, p, "team"), chosen)
		g.Expect(got).To(Equal(want), family)
	}
}

func TestValuesComeFromTheUserTheFlavourOrTheInput(t *testing.T) {
	g, class := NewWithT(t), classOf(t, lab(t), "team")
	made := expand(t, class, labTopology(t, `workers: {machineDeployments: [{name: a, class: fixed},
		{name: b, class: open, variables: {overrides: [{name: cpu, value: 0.5}, {name: memory, value: 6Gi}, {name: kernelArgs, value: [x]}]}}]}`))
	const common = `"image": {"name": "talos"}, "networks": [{"name": "private"}]`
	g.Expect(asJSON(made["OpenNebulaMachineTemplate"])).To(MatchJSON(`[{` + common + `, "cpu": "1", "memory": "4096Mi"},
		{` + common + `, "cpu": "1", "memory": "16384Mi", "pciDevices": [{"vendor": "10de"}]}, {` + common + `, "cpu": "0.5", "memory": "6144Mi"}]`))
	g.Expect(made["OpenNebulaCluster"][0]).NotTo(HaveKey("controlPlaneAntiAffinity"), "an unset input leaves no empty map behind")
	const patches = `"patches": [{"name": "notes", "inline": {"machine": {"env": {"{{ .key }}": "{{ fail }} ${HOME} $$ é", "ESCAPED": "$(motto)"}}}}]`
	g.Expect(asJSON(made["OmniConfigTemplate"])).To(MatchJSON(`[{` + patches + `}, {` + patches + `, "kernelArgs": ["x"]}]`))

	made = expand(t, class, labTopology(t, "variables: [{name: network, value: private}, {name: flavour, value: spread}, {name: talos, value: v1.13.0}]"))
	g.Expect(asJSON(made["OpenNebulaCluster"][0]["controlPlaneAntiAffinity"])).To(MatchJSON(`{"hosts": 3}`))
	g.Expect(made["OpenNebulaMachineTemplate"][0]).To(HaveKeyWithValue("memory", "8192Mi"))
	g.Expect(asJSON(made["OmniControlPlane"][0]["talos"])).To(MatchJSON(`{"version": "v1.13.0"}`))
}

func TestOneSizeInAnySpellingGivesOneTemplate(t *testing.T) {
	class := classOf(t, lab(t, "max: 64Gi", "max: 2Ti"), "team")
	for size, want := range map[string]string{"4Gi": "4096Mi", "4096": "4096Mi", "'4096'": "4096Mi", "04096Mi": "4096Mi", "1Ti": "1048576Mi", "1048576": "1048576Mi"} {
		made := expand(t, class, labTopology(t, "controlPlane: {variables: {overrides: [{name: memory, value: "+size+"}]}}"))
		NewWithT(t).Expect(made["OpenNebulaMachineTemplate"][0]).To(HaveKeyWithValue("memory", want), size)
	}
}

func TestTextArrivesAsItWasGiven(t *testing.T) {
	g, p, random := NewWithT(t), lab(t), rand.New(rand.NewPCG(9, 2))
	class := classOf(t, p, "team")
	scraps := []string{"{{ .flavour }}", "}}", `"`, "'", `\`, "\n", "\t", " #", ": ", ", ", "]", "$(cpu)", "${X}", "<a>&", "null", "010", "\u2028", "\u00a0", "\U0001F680", "é", "---"}
	for range 60 {
		var text string
		for range 1 + random.IntN(6) {
			text += scraps[random.IntN(len(scraps))]
		}
		chosen, err := p.Topology("", profile.Choice{Inputs: typed("network", "private", "motto", text)})
		g.Expect(err).NotTo(HaveOccurred())
		patches, _, _ := unstructured.NestedSlice(expand(t, class, chosen)["OmniControlPlane"][0], "omniConfig", "patches")
		g.Expect(patches).To(ConsistOf(HaveKeyWithValue("inline", HaveKeyWithValue("machine", HaveKeyWithValue("env", HaveKeyWithValue("MOTTO", text))))))
	}
}

// The variables' schemas and Input.Read are two statements of one rule.
func TestClusterAPIAgreesWithRead(t *testing.T) {
	g := NewWithT(t)
	p := lab(t, "max: 64Gi", "max: 64Gi, enum: [2Gi, 4Gi, 8Gi, 16Gi, 64Gi]")
	class := classOf(t, p, "team")
	for name, values := range map[string][]string{
		"network":    {`"a b"`, `""`, `1`, `"a\u0085"`},
		"talos":      {`"v1.13.0"`, `"v1"`},
		"hosts":      {`0`, `1`, `10`, `11`, `1.5`, `true`},
		"proxy":      {`true`, `1`},
		"motto":      {`""`, `"a\nb"`, `"a\rb"`, `"\u007f"`, `"` + strings.Repeat("é", 200) + `"`, `"` + strings.Repeat("é", 201) + `"`, `[]`},
		"memory":     {`2048`, `"2048"`, `"2Gi"`, `"65536Mi"`, `"3Gi"`, `"1Gi"`, `"1Ti"`, `"4G"`, `"4Ki"`, `-4096`, `""`, `99999999`, `true`},
		"cpu":        {`0.5`, `0.49`, `8`, `8.01`, `"x"`},
		"kernelArgs": {`[]`, `["a", "b", "c"]`, `["a", "b", "c", "d"]`, `["é"]`, `[1]`, `{}`},
		"nodeLabels": {`{}`, `{"a": "b"}`, `{"a": 1}`, `{"a": "\u0000"}`, `[]`},
	} {
		for _, value := range values {
			chosen := labTopology(t)
			chosen.ControlPlane.Variables.Overrides = []clusterv1.ClusterVariable{{Name: name, Value: apiextensionsv1.JSON{Raw: []byte(value)}}}
			_, err := p.Input(name).Read([]byte(value))
			faults := class.Admit(t.Context(), clusterWith("team", chosen))
			admitted, read := len(faults) == 0, err == nil
			g.Expect(admitted).To(Equal(read), "%s = %s: %v, %v", name, value, err, faults)
		}
	}
}

func TestAClusterOfAnotherNamespaceIsNotExpanded(t *testing.T) {
	g, class := NewWithT(t), classOf(t, lab(t), "team")
	cluster := clusterWith("other", labTopology(t, "classRef: {name: lab, namespace: team}"))
	g.Expect(class.Admit(t.Context(), cluster)).To(BeEmpty())
	_, faults := class.Expand(t.Context(), cluster)
	g.Expect(faults).To(ConsistOf(HaveField("Message", ContainSubstring("only the Clusters of its own namespace"))))
}

func TestClusterctlFindsNoVariableInAClass(t *testing.T) {
	text := []byte(asJSON(classOf(t, lab(t), "").ClusterClass))
	NewWithT(t).Expect(yamlprocessor.NewSimpleProcessor().Process(text, nil)).To(Equal(text))
}

func TestTheManualsExamplesWork(t *testing.T) {
	g := NewWithT(t)
	manual, err := os.ReadFile("../../docs/profiles.md")
	g.Expect(err).NotTo(HaveOccurred())
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	g.Expect(examples).To(HaveLen(2))

	var cluster clusterv1.Cluster
	g.Expect(yaml.UnmarshalStrict([]byte(examples[0][1]), &cluster)).To(Succeed())
	g.Expect(shipped(t, "general").CheckTopology(cluster.Spec.Topology)).To(BeEmpty())

	made := expand(t, classOf(t, mustRead(t, examples[1][1]), "team"), labTopology(t, "classRef: {name: batch}", groups("{name: a, class: gpu, "+override("maxPods", "200")+"}")))
	g.Expect(asJSON(made["OmniConfigTemplate"])).To(ContainSubstring(`{"maxPods":200}`))
}

func TestEveryTypeButAListCanBeImmutable(t *testing.T) {
	text := regexp.MustCompile(`type: (string|integer|boolean|size|number|map)`).ReplaceAllString(labText(t), "$0, immutable: true")
	NewWithT(t).Expect(topology.CheckClass(t.Context(), classOf(t, mustRead(t, text), "team").ClusterClass)).To(BeEmpty())
}
