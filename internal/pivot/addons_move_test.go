package pivot

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
)

const release = "ClusterHelmRelease cni"

func (r *rig) blockMove(value string) {
	r.patch(r.source, release, fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, clusterctlv1.BlockMoveAnnotation, value))
}

func TestAHelmOperationIsAwaitedAfterThePause(t *testing.T) {
	for name, others := range map[string][]string{"of a release that moves": nil, "of one that is kept": {"b"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, append(others, "a")...)
			r.options.Clusters = []string{"a"}
			r.made.add(r.apply(r.source, "addons.yaml", "a")[0])
			r.blockMove(`"omnebula"`)
			r.Expect(r.run(Move, 0, release+" to lose the annotation")).To(MatchError(errKilled))
			r.Expect(flag(r.get(r.source, "Cluster a"), "spec", "paused")).To(BeTrue())
			r.Expect(r.names(r.target)).To(BeEmpty())

			r.blockMove("null")
			r.Expect(r.finish(Move)).To(Succeed())
			r.expectAsMade(r.target, release)
			if len(others) > 0 {
				r.expectAsMade(r.source, release)
			} else {
				r.Expect(r.names(r.source)).To(BeEmpty())
			}
		})
	}
}

func TestAMoveWithoutAddonsWaitsForNone(t *testing.T) {
	r := newRig(t, "a")
	r.apply(r.source, "addons.yaml", "a")
	r.blockMove(`"omnebula"`)
	r.options.WithoutAddons = true
	r.Expect(r.finish(Move)).To(Succeed())
	r.expectAsMade(r.target)
	r.Expect(r.get(r.target, release)).To(BeNil())
}
