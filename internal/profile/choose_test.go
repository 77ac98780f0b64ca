package profile_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/profile"
)

func TestOnlyWhatTheUserGaveIsStored(t *testing.T) {
	g, p := NewWithT(t), lab(t)
	topology, err := p.Topology("", profile.Choice{Inputs: typed("network", "private", "proxy", "True", "memory", "6144")})
	g.Expect(err).NotTo(HaveOccurred())
	group, err := p.NodeGroup("gpu", profile.Choice{Flavour: "custom", Inputs: typed("memory", "2.5Gi", "kernelArgs", "a=1, b", "nodeLabels", "k=v=w")})
	g.Expect(err).NotTo(HaveOccurred())
	topology.Workers.MachineDeployments = append(topology.Workers.MachineDeployments, group)
	g.Expect(topology).To(BeComparableTo(labTopology(t,
		"variables: [{name: flavour, value: single}, {name: network, value: private}, {name: proxy, value: true}]",
		"controlPlane: {replicas: 1, variables: {overrides: [{name: memory, value: 6Gi}]}}",
		`workers: {machineDeployments: [{name: gpu, class: custom, replicas: 2, variables: {overrides: [
			{name: memory, value: 2560Mi}, {name: kernelArgs, value: [a=1, b]}, {name: nodeLabels, value: {k: v=w}}]}}]}`)))
	g.Expect(p.CheckTopology(topology)).To(BeEmpty())
}

func TestAListedVersionNeedsNoV(t *testing.T) {
	value, err := lab(t).Input("talos").Read(profile.Text("1.13.0"))
	NewWithT(t).Expect(profile.Display(value), err).To(Equal("v1.13.0"))
}

func TestRefusalsNameTheFieldAndTheValidValues(t *testing.T) {
	p := lab(t)
	cluster := func(version, flavour string, count *int32, inputs ...string) error {
		_, err := p.Topology(version, profile.Choice{Flavour: flavour, Count: count, Inputs: typed(append([]string{"network", "n"}, inputs...)...)})
		return err
	}
	group := func(flavour string, count *int32, inputs ...string) error {
		_, err := p.NodeGroup("g", profile.Choice{Flavour: flavour, Count: count, Inputs: typed(inputs...)})
		return err
	}
	for _, c := range []struct {
		err         error
		field, text string
	}{
		{cluster("v1.33.0", "", nil), "kubernetesVersion", `the family lab does not support Kubernetes "v1.33.0"; valid: v1.34.3, v1.35.0`},
		{cluster("1.34.3", "open", nil), "flavour", `the family lab has no control-plane flavour "open"; valid: single, spread`},
		{cluster("", "spread", new(int32(5))), "count", "the flavour spread fixes count at 3, so it cannot be 5; flavours that allow it: single"},
		{cluster("", "", new(int32(2))), "count", "a control plane cannot have a count of 2: etcd needs an odd number of members"},
		{cluster("", "spread", nil, "hosts", "3"), "inputs.hosts", "the flavour spread fixes hosts at 3 and does not let it be overridden"},
		{cluster("", "", nil, "network", ""), "inputs.network", `network must be a network's name, not ""`},
		{cluster("", "", nil, "hosts", "1.5"), "inputs.hosts", `hosts must be a whole number, not "1.5"`},
		{cluster("", "", nil, "talos", "v2"), "inputs.talos", `talos cannot be "v2"; valid: v1.12.6, v1.13.0`},
		{cluster("", "", nil, "motto", "\x1b[2J"), "inputs.motto", "motto holds a control character"},
		{group("opne", nil), "flavour", `the family lab has no node-group flavour "opne"; valid: open, fixed, custom`},
		{group("open", new(int32(-1))), "count", "the flavour open takes a count from 0 to 10000, not -1"},
		{group("custom", nil), "inputs.memory", "the input memory is required"},
		{group("fixed", nil, "memory", "32Gi"), "inputs.memory", "the flavour fixed fixes memory at 16Gi and does not let it be overridden"},
		{group("fixed", nil, "network", "n"), "inputs.network", `the family lab has no input "network" for a node group; valid: cpu, kernelArgs, nodeLabels`},
		{group("", nil, "memory", "4"), "inputs.memory", "memory must be at least 2Gi, not 4Mi"},
		{group("", nil, "cpu", "NaN"), "inputs.cpu", `cpu must be a number, not "NaN"`},
		{group("", nil, "kernelArgs", "a,b,c,d"), "inputs.kernelArgs", "the length of kernelArgs must be at most 3, not 4"},
		{group("", nil, "kernelArgs", `["é"]`), "inputs.kernelArgs", `kernelArgs must match ^[ -~]+$, which "é" does not`},
		{group("", nil, "nodeLabels", `{"a": 1}`), "inputs.nodeLabels", `nodeLabels must be a map of strings, not "{\"a\": 1}"`},
		{p.SetSite(map[string]string{"imgae": "x"}), "site.imgae", `the family lab has no site setting "imgae"; valid: connection, image, installDisk, omniConnection`},
	} {
		g := NewWithT(t)
		g.Expect(c.err).To(MatchError(c.text))
		refusal, _ := errors.AsType[*profile.Error](c.err)
		g.Expect(refusal).To(HaveField("Field", c.field))
	}
}

func TestResizeControlPlane(t *testing.T) {
	g, p := NewWithT(t), lab(t)
	topology := labTopology(t, "controlPlane: {replicas: 1, variables: {overrides: [{name: memory, value: 6Gi}]}}")
	g.Expect(p.ResizeControlPlane(&topology, "", new(int32(5)))).To(Succeed())
	before := *topology.DeepCopy()
	g.Expect(p.ResizeControlPlane(&topology, "spread", nil)).To(MatchError(ContainSubstring("fixes memory")))
	g.Expect(topology).To(Equal(before))

	topology.ControlPlane.Variables.Overrides = nil
	g.Expect(p.ResizeControlPlane(&topology, "spread", nil)).To(Succeed())
	g.Expect(profile.ControlPlaneFlavour(topology)).To(Equal("spread"))
	g.Expect(topology.ControlPlane.Replicas).To(HaveValue(BeEquivalentTo(3)))
	g.Expect(p.CheckTopology(topology)).To(BeEmpty())
}
