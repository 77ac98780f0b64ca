package profile_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/profile"
)

// An expression that runs out of budget is ignored, so each refusal here shows that one has not.
func TestThePolicyHoldsAtTheLimits(t *testing.T) {
	var inputs, references, overrides []string
	for i := range 31 {
		name := fmt.Sprintf("in%038d", i)
		inputs = append(inputs, fmt.Sprintf("{name: %s, type: string, scope: nodeGroup, required: %t, immutable: true, example: e%d}", name, i < 30, i))
		references = append(references, "$("+name+")")
		overrides = append(overrides, "{name: "+name+", value: x}")
	}
	s := newSite(t, mustRead(t, `
formatVersion: 1
family: lab
infrastructure: opennebula
kubernetesVersions: [v1.35.0]
talosVersion: v1.12.6
inputs: [{name: memory, type: size, scope: nodeGroup}, `+strings.Join(inputs, ", ")+`]
templates: {machine: {image: {name: talos}, networks: [{name: private}], vcpu: 2, memory: 4Gi}}
controlPlane: {flavours: [{name: single}]}
nodeGroups:
  templates: {machine: {memory: $(memory)}, config: {systemExtensions: [`+strings.Join(references, ", ")+`]}}
  flavours: [{name: fixed, overrideDefaults: false, defaults: {memory: 8Gi}}]
`))
	all := strings.Join(overrides, ", ")
	// fleet has groups with the longest names, of which the last has overrides of its own.
	fleet := func(count, replicas int, usual, last string) []string {
		var entries []string
		for i := range count {
			if i == count-1 {
				usual = last
			}
			entries = append(entries, fmt.Sprintf("{name: g%062d, class: fixed, replicas: %d, variables: {overrides: [%s]}}", i, replicas, usual))
		}
		return []string{"variables: [{name: flavour, value: single}]", groups(strings.Join(entries, ", "))}
	}
	const most, locked = profile.MaxNodeGroups, ", {name: memory, value: 4Gi}"
	unknown := strings.ReplaceAll(all, "name: in", "name: no")
	for message, fields := range map[string][]string{
		"at most 100 node groups": fleet(most+1, 1, all, all),
		"at most 32 inputs":       fleet(most, 1, all+", "+unknown, all+locked),
		"is not an input":         fleet(most, 1, unknown, all+locked),
		"fixes memory":            fleet(most, 1, all, all+locked),
		"is required":             fleet(most, 1, all, strings.Join(overrides[1:], ", ")),
	} {
		s.Expect(s.try(labTopology(t, fields...))).To(MatchError(ContainSubstring(message)))
	}

	cluster := clusterWith(s.namespace, labTopology(t, fleet(most, 1, all, all)...))
	s.Expect(env.Client.Create(t.Context(), cluster)).To(Succeed())
	update := func(last string) error {
		changed := cluster.DeepCopy()
		changed.Spec.Topology = labTopology(t, fleet(most, 2, all, last)...)
		return env.Client.Update(t.Context(), changed, client.DryRunAll)
	}
	s.Expect(update(all + locked)).To(MatchError(ContainSubstring("fixes memory")))
	s.Expect(update(strings.Join(overrides[1:], ", "))).To(MatchError(ContainSubstring("is required")))
	s.Expect(update(strings.Join(overrides[:30], ", "))).To(MatchError(ContainSubstring("cannot be removed")))
}
