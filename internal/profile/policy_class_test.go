package profile_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// tryClass applies the class of the sample, with some of its text replaced, as a dry run.
func (s site) tryClass(oldNew ...string) error {
	objects, err := lab(s.t, oldNew...).Build(s.t.Context(), s.namespace)
	s.Expect(err).NotTo(HaveOccurred())
	return env.Client.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(objects[len(objects)-1]), client.FieldOwner("test"), client.DryRunAll)
}

func TestAnEditThatWouldFreezeAClusterIsRefused(t *testing.T) {
	s := newSite(t, lab(t))
	cluster := clusterWith(s.namespace, labTopology(t,
		"variables: [{name: network, value: private}, {name: flavour, value: spread}, {name: talos, value: v1.13.0}, {name: proxy, value: true}]",
		"controlPlane: {replicas: 3, "+override("cpu", "2.5")+"}",
		groups("{name: a, class: open, "+override("kernelArgs", "[a, b]")+"}, {name: b, class: open, "+override("memory", "32Gi")+"}, "+
			"{name: c, class: open, "+override("memory", "3072")+"}, {name: d, class: open, "+override("nodeLabels", "{a: b}")+"}")))
	s.Expect(env.Client.Create(t.Context(), cluster)).To(Succeed())
	misfit := func(input string) string { return "has a value that the input " + input + " would no longer take" }
	for _, c := range []struct {
		message string
		oldNew  []any
	}{
		{"has the flavour spread", []any{"name: spread", "name: wide"}},
		{"sets the input kernelArgs", []any{"name: kernelArgs", "name: args", "$(kernelArgs)", "$(args)"}},
		{"lacks the input motto", []any{"max: 200", "required: true"}},
		{misfit("memory"), []any{"max: 64Gi", "max: 16Gi"}},
		{misfit("memory"), []any{"min: 2Gi", "min: 4Gi"}},
		{misfit("memory"), []any{"max: 64Gi", "enum: [4Gi, 8Gi, 16Gi, 32Gi]"}},
		{misfit("cpu"), []any{"max: 8}", "max: 2}"}},
		{misfit("cpu"), []any{"type: number", "type: integer", "min: 0.5", "min: 1"}},
		{misfit("talos"), []any{", v1.13.0]", "]"}},
		{misfit("network"), []any{"type: network", "type: network, pattern: ^pl"}},
		{misfit("proxy"), []any{"default: false", "default: false, enum: [false]"}},
		{misfit("kernelArgs"), []any{"max: 3", "max: 1"}},
		{misfit("kernelArgs"), []any{"max: 3", "enum: [a]"}},
		{misfit("nodeLabels"), []any{"type: map", "type: map, pattern: ^p"}},
	} {
		s.Eventually(s.tryClass, "3m").WithArguments(c.oldNew...).Should(MatchError(ContainSubstring("Cluster web "+c.message)), "%v", c.oldNew)
	}
	s.Expect(s.tryClass("name: single", "name: one", "name: hosts", "name: racks", "$(hosts)", "$(racks)", "hosts: 3", "racks: 3",
		"max: 200", "required: true, default: x")).To(Succeed(), "what the Cluster does not use")
	s.Expect(s.tryClass("max: 64Gi", "max: 32Gi, enum: [3Gi, 4Gi, 8Gi, 16Gi, 32Gi]", "max: 8}", "max: 2.5}", "v1.13.0]", "v1.13.0, v1.13.2]",
		"type: network", "type: string, pattern: ^p", "default: false", "default: true, enum: [true]", "max: 3,", "max: 2, enum: [a, b],",
		"type: map", "type: map, max: 1")).To(Succeed(), "tighter, and it still fits")

	class := &clusterv1.ClusterClass{}
	class.Namespace, class.Name = s.namespace, "lab"
	pause := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"annotations": {"`+clusterv1.PausedAnnotation+`": ""}}}`))
	s.Expect(env.Client.Patch(t.Context(), class, pause)).To(Succeed(), "as a move does")
}

func TestAClusterThatCameFirstIsJudgedWithItsClass(t *testing.T) {
	s := newSite(t, shipped(t, "registered"))
	cluster := clusterWith(s.namespace, labTopology(t, groups("{name: a, class: fixed, replicas: 2, "+override("memory", "32Gi")+"}")))
	s.Expect(env.Client.Create(t.Context(), cluster)).To(Succeed())
	s.Eventually(s.tryClass, "3m").Should(MatchError(HaveSuffix("Cluster web waits for this class and does not fit it; delete that Cluster first: " +
		"the flavour fixed fixes memory and does not let the node group a override it")))
	s.Expect(s.tryClass("[v1.35.0, ", "[")).To(MatchError(ContainSubstring("does not support Kubernetes v1.35.0")))
	s.Expect(s.tryClass("count: 2\n      overrideDefaults: false", "count: 2")).To(Succeed(), "a class that it fits")
	s.Expect(s.tryClass("family: lab", "family: other")).To(Succeed())

	cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "OmniControlPlane", Name: "web"}
	s.Expect(env.Client.Update(t.Context(), cluster)).To(Succeed())
	s.Eventually(s.tryClass, "3m").Should(Succeed(), "a restore")
}
