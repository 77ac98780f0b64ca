package omnitemplate

import (
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/omni"
)

const (
	patchOne      = "400-cluster-team_prod.one"
	workerPatchID = "899-cm-" + secondID + ".omnebula.provider-id"
	workerSetID   = "team_prod-workers_md-0"
)

func inCluster[T resource.Resource](res T) T {
	res.Metadata().Labels().Set(omnires.LabelCluster, owner.Cluster)
	return res
}

func lock(actual *omni.Cache) {
	actual.Get(omnires.ClusterType, owner.Cluster).Metadata().Annotations().Set(omnires.ClusterLocked, "")
	actual.Get(omnires.MachineSetNodeType, secondID).Metadata().Annotations().Set(omnires.MachineLocked, "")
}

func TestDiff(t *testing.T) {
	withoutWorkers := func(c *Cluster) { c.Nodes, c.Pools = c.Nodes[:1], nil }
	removeWorker := func(actual *omni.Cache) { apply(actual, owner.RemoveNode(secondID, actual)) }
	for reason, tc := range map[string]struct {
		inOmni  func(*omni.Cache)
		inSpec  func(*Cluster)
		changes []string
		foreign int
		leaving int
	}{
		"a settled cluster needs nothing": {},
		"locks stay":                      {inOmni: lock},
		"a hand-made patch stays":         {inOmni: func(actual *omni.Cache) { actual.Put(inCluster(omnires.NewConfigPatch("500-by-hand"))) }},
		"an edited patch is put back": {
			inOmni: func(actual *omni.Cache) {
				omni.Get[*omnires.ConfigPatch](actual, patchOne).TypedSpec().Value.Reset()
			},
			changes: []string{"update ConfigPatch " + patchOne},
		},
		"a dropped patch goes": {
			inSpec:  func(c *Cluster) { c.Settings.Patches = c.Settings.Patches[1:] },
			changes: []string{"remove ConfigPatch " + patchOne},
		},
		"dropped kernel arguments go": {
			inSpec:  func(c *Cluster) { c.Nodes[1].Config.KernelArgs = nil },
			changes: []string{"update MachineSetNode " + secondID, "update KernelArgs " + secondID},
		},
		"a member that the template lacks keeps its node, set and patches": {inSpec: withoutWorkers},
		"so does one that is being wiped": {
			inSpec: withoutWorkers,
			inOmni: func(actual *omni.Cache) {
				removeWorker(actual)
				member := inCluster(omnires.NewClusterMachine(secondID))
				member.Metadata().Labels().Set(omnires.LabelMachineSet, workerSetID)
				actual.Put(member)
			},
		},
		"once it is wiped, they go": {
			inSpec: withoutWorkers,
			inOmni: removeWorker,
			changes: []string{
				"remove MachineSet " + workerSetID,
				"remove ConfigPatch 000-cm-" + secondID + "-install-disk",
				"remove ConfigPatch " + workerPatchID,
				"remove ExtensionsConfiguration schematic-" + secondID,
			},
		},
		"someone else's patch is not overwritten, and no node joins without ours": {
			inOmni:  func(actual *omni.Cache) { removeWorker(actual); actual.Put(omnires.NewConfigPatch(patchOne)) },
			foreign: 1,
		},
		"no node joins a set that is going": {
			inOmni: func(actual *omni.Cache) {
				removeWorker(actual)
				actual.Get(omnires.MachineSetType, workerSetID).Metadata().SetPhase(resource.PhaseTearingDown)
			},
			leaving: 1,
		},
		"a machine that someone else took keeps its kernel arguments": {
			inOmni: func(actual *omni.Cache) {
				actual.Get(omnires.MachineSetNodeType, secondID).Metadata().Labels().Delete(OwnerLabel)
				actual.Put(omnires.NewKernelArgs(secondID))
			},
			foreign: 1,
		},
	} {
		t.Run(reason, func(t *testing.T) {
			g, cluster, actual := NewWithT(t), sample(), synced(t, sample())
			if tc.inOmni != nil {
				tc.inOmni(actual)
			}
			if tc.inSpec != nil {
				tc.inSpec(&cluster)
			}
			plan := owner.Diff(resourcesOf(t, cluster), actual)
			g.Expect(describe(plan.Changes)).To(Equal(tc.changes))
			g.Expect(plan.Foreign).To(HaveLen(tc.foreign))
			g.Expect(plan.Leaving).To(HaveLen(tc.leaving))

			apply(actual, plan.Changes)
			g.Expect(owner.Diff(resourcesOf(t, cluster), actual).Changes).To(BeEmpty(), "a second pass")
		})
	}
}

func TestALockedNodeIsUnlockedToLeave(t *testing.T) {
	g, actual := NewWithT(t), synced(t, sample())
	lock(actual)
	changes := owner.RemoveNode(secondID, actual)
	g.Expect(describe(changes)).To(Equal([]string{"update MachineSetNode " + secondID, "remove MachineSetNode " + secondID}))
	g.Expect(changes[0].Resource.Metadata().Annotations().Raw()).NotTo(HaveKey(omnires.MachineLocked))
}

func TestOnlyItsOwnerRemovesAnything(t *testing.T) {
	g, actual := NewWithT(t), synced(t, sample())
	other := Owner{Cluster: owner.Cluster, Mark: "omnebula/v1/other"}
	g.Expect(other.RemoveNode(secondID, actual)).To(BeEmpty())
	g.Expect(other.RemoveCluster(actual)).To(BeEmpty())
	g.Expect(other.ReleaseKernelArgs(secondID, actual)).To(BeEmpty())
	g.Expect(other.Diff(resourcesOf(t, sample()), actual).Changes).To(BeEmpty())
	g.Expect(describe(owner.RemoveCluster(actual))).To(Equal([]string{"remove Cluster team_prod"}))
}
