package openchami

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// step is what a machine does next.
type step string

const (
	chooseNode  step = "choose a node"
	claimNode   step = "claim the node"
	prepareNode step = "prove the boot script and turn the node off"
	startNode   step = "turn the node on"
	settleNode  step = "withdraw what served only to join"
	keepNode    step = "keep the claim and the boot entry"
	stopNode    step = "turn the node off for its release"
	releaseNode step = "give the node back"
	letGo       step = "let the object go"
)

// nextStep decides on stored facts alone, so a crash or a move changes nothing about it.
func nextStep(stage infrav1.OpenCHAMIStage, joined, deleting bool) step {
	switch {
	case stage == "" && deleting:
		return letGo
	case stage == "":
		return chooseNode
	case deleting && (mayRun(stage) || joined) && stage != infrav1.StageStopped:
		return stopNode
	case deleting:
		return releaseNode
	case stage == infrav1.StageClaiming:
		return claimNode
	case stage == infrav1.StageJoined, stage == infrav1.StageStopped:
		return keepNode
	case joined:
		// Whatever the stage says, as after a restore from an old backup, a node with a Node is not reset.
		return settleNode
	case stage == infrav1.StageClaimed:
		return prepareNode
	case stage == infrav1.StageStarting:
		return startNode
	default:
		return keepNode
	}
}

// mayRun reports whether the node may have been turned on for the machine.
func mayRun(stage infrav1.OpenCHAMIStage) bool {
	return stage != "" && stage != infrav1.StageClaiming && stage != infrav1.StageClaimed
}

// requireWanted returns a wait unless a node may be taken and started for the machine.
func requireWanted(o owners) error {
	switch {
	case o.machine == nil || o.cluster == nil:
		return progress.Waitf(infrav1.WaitingForOwnerReason, "waiting for a Machine of an existing Cluster to name this object in spec.infrastructureRef")
	case apiobject.IsDeleting(o.machine) || apiobject.IsDeleting(o.cluster):
		return progress.Waitf(clusterv1.DeletingReason, "no node is started, since the Machine or its Cluster is being deleted")
	case !infrastructureProvisioned(o.cluster):
		return progress.Waitf(clusterv1.WaitingForClusterInfrastructureReadyReason, "waiting for the infrastructure of Cluster %s", o.cluster.Name)
	case o.machine.Spec.Bootstrap.DataSecretName == nil:
		return progress.Waitf(clusterv1.WaitingForBootstrapDataReason, "waiting for the bootstrap data of Machine %s", o.machine.Name)
	}
	return nil
}

func infrastructureProvisioned(cluster *clusterv1.Cluster) bool {
	return ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false)
}

// judgeRelease says whether a node that may have run goes to quarantine, or waits while its cluster may still
// need it. The Machine may be nil.
func judgeRelease(machine *clusterv1.Machine, policy infrav1.OpenCHAMIWipePolicy) (unwiped bool, err error) {
	if machine != nil {
		if !apiobject.IsDeleting(machine) {
			return false, progress.Waitf(infrav1.NodeInUseReason, "the node is left alone while Machine %s needs it; delete the Machine", machine.Name)
		}
		for key := range machine.Annotations {
			if strings.HasPrefix(key, clusterv1.PreTerminateDeleteHookAnnotationPrefix) {
				return false, progress.Waitf(infrav1.NodeInUseReason, "waiting for the pre-terminate hooks of Machine %s", machine.Name)
			}
		}
	}
	return policy != infrav1.WipeNotRequired && (machine == nil || !infrav1.DisksOf(machine).Clean()), nil
}

// looksIntact reports whether the inventory shows the machine's node with its claim and its one boot entry.
func looksIntact(inventory *chami.Inventory, held holding) bool {
	claim, claimed := inventory.Group(nodepool.Label(held.xname))
	node, listed := inventory.Node(held.xname)
	return claimed && nodepool.HeldBy(claim, held.mark) && slices.Contains(claim.Members, held.xname) &&
		listed && held.isHardwareOf(node) && len(chami.Owned(inventory.BootEntries(held.xname), held.mark)) == 1
}

// showsMark reports whether the node's claim or one of its boot entries is the machine's.
func showsMark(inventory *chami.Inventory, held holding) bool {
	claim, _ := inventory.Group(nodepool.Label(held.xname))
	return nodepool.HeldBy(claim, held.mark) || len(chami.Owned(inventory.BootEntries(held.xname), held.mark)) > 0
}

// unsuitable reports whether a machine that has not started its node should rather look for another.
func unsuitable(outcome error) bool {
	return progress.HasReason(outcome, infrav1.ClaimLostReason, infrav1.NodeNotInInventoryReason, infrav1.NodeChangedReason,
		infrav1.NodeUnavailableReason, infrav1.ForeignBootEntryReason)
}
