package integration_test

import (
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

// byHand creates resources as a person does in Omni.
func (r *rig) byHand(resources ...resource.Resource) {
	r.t.Helper()
	for _, res := range resources {
		r.must(r.omni.State().Create(r.t.Context(), res))
	}
}

func (r *rig) removeByHand(res resource.Resource) {
	r.t.Helper()
	_, err := r.omni.State().Teardown(r.t.Context(), res.Metadata())
	r.must(err)
}

func TestPauseHasNoRemoteEffect(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	r.patch(r.cluster, "spec: {paused: true}")
	r.await(r.controlPlane, clusterv1.PausedCondition, "True ")
	r.await(worker.config, clusterv1.PausedCondition, "True ")
	writes := r.omni.Calls().Writes()

	r.patch(r.controlPlane, "spec: {replicas: 3, allowSchedulingOnControlPlanes: true}")
	r.delete(worker.machine, r.controlPlane)
	r.expectStillMember(worker)
	r.Expect(r.omni.Calls().Writes()).To(Equal(writes))
	r.Expect(r.controlPlaneNodes()).To(ConsistOf(Satisfy(func(n node) bool { return n.machine.DeletionTimestamp.IsZero() })))

	r.patch(r.cluster, "spec: {paused: false}")
	r.awaitRemoval(r.controlPlane)
	r.expectEmptyOmni()
}

// The Cluster is not paused here, and the finalizers stay, so that only clusterctl's annotation protects.
func TestDeletionForAMoveHasNoRemoteEffect(t *testing.T) {
	r := runningRig(t)
	worker, member := r.runningWorker("w", vm), r.controlPlaneNodes()[0]
	r.awaitSettled()
	writes := r.omni.Calls().Writes()
	moveAway := func(objects ...client.Object) {
		for _, obj := range objects {
			r.patch(obj, "metadata: {annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ''}}")
			r.delete(obj)
		}
	}

	moveAway(worker.config, worker.machine)
	r.await(r.controlPlane, joined, "w: paused")
	r.expectStillMember(worker)
	moveAway(r.controlPlane, member.config, member.machine)
	r.expectStillMember(member)
	r.Expect(r.omni.Calls().Writes()).To(Equal(writes))
}

func TestSameNamedClusterIsLeftAlone(t *testing.T) {
	r := newRig(t)
	r.byHand(omnitest.NewCluster(r.omniCluster), omnitest.NewPatch(r.omniCluster, "theirs", "machine: {}"))
	r.apply()
	r.await(r.controlPlane, synced, "False "+controlplanev1.NameTakenReason, "spec.omniClusterName")
	r.Expect(r.omni.Calls().Writes()).To(BeZero())
	r.Expect(r.controlPlaneNodes()).To(BeEmpty())

	r.patch(r.controlPlane, "spec: {omniClusterName: free}")
	r.awaitSettled()
	r.delete(r.controlPlane)
	r.awaitRemoval(r.controlPlane)
	r.Expect(r.inventory().Clusters).To(ConsistOf(HaveField("Name", r.omniCluster)))
	r.Expect(r.inventory().Patches).To(ConsistOf(HaveField("ID", "theirs")))
}

func TestClusterReplacedInOmniIsNeitherRemadeNorDeleted(t *testing.T) {
	r := runningRig(t)
	r.removeByHand(omnires.NewCluster(r.omniCluster))
	omnitest.AwaitGone[*omnires.Cluster](t, r.omni.State(), r.omniCluster)
	r.await(r.controlPlane, synced, "False "+controlplanev1.ClusterVanishedReason)
	r.awaitPass()
	r.Expect(r.inventory().Clusters).To(BeEmpty())

	r.byHand(omnitest.NewCluster(r.omniCluster))
	r.await(r.controlPlane, synced, "False "+controlplanev1.NameTakenReason)
	r.delete(r.controlPlane)
	r.awaitRemoval(r.controlPlane)
	r.Expect(r.inventory()).To(And(HaveField("Clusters", HaveLen(1)), HaveField("Links", BeEmpty())))
}

// takenWorker returns a VM that the cluster "theirs" claimed before ours could.
func (r *rig) takenWorker() node {
	r.t.Helper()
	r.must(r.omni.SetClusterLocked(r.t.Context(), r.omniCluster, true))
	r.await(r.controlPlane, synced, "False "+controlplanev1.ClusterLockedReason)
	worker := r.addWorker("w", vm)
	omnitest.Await[*omnires.MachineStatus](r.t, r.omni.State(), worker.id)
	set := omnitest.NewControlPlane("theirs")
	r.byHand(omnitest.NewCluster("theirs"), set, omnitest.NewPatch("theirs", "trust", guest.TrustDocument(r.omni.CA())), omnires.NewMachineSetNode(worker.id, set))
	r.await(r.controlPlane, joined, "w: cluster theirs has taken it")
	r.must(r.omni.SetClusterLocked(r.t.Context(), r.omniCluster, false))
	r.await(r.controlPlane, synced, "True ")
	r.Eventually(r.inOmni).WithArguments(worker).Should(runIn("theirs"))
	return worker
}

func TestMachineThatAnotherClusterTookIsNotDestroyed(t *testing.T) {
	r := runningRig(t)
	worker := r.takenWorker()
	r.delete(worker.machine)
	r.awaitPass()
	r.Consistently(r.inOmni).WithArguments(worker).Should(runIn("theirs"))
	r.Expect(r.hardware.has(worker.id)).To(BeTrue())

	r.removeByHand(omnires.NewCluster("theirs"))
	r.expectNoTrace(worker)
}

func TestLinkThatAnotherClusterHoldsIsKept(t *testing.T) {
	r := runningRig(t)
	worker := r.takenWorker()
	r.patch(worker.infrastructure, "status: {identity: {gone: true}}")
	r.delete(worker.machine)
	r.awaitRemoval(worker.machine)
	r.Expect(r.inOmni(worker)).To(runIn("theirs"))
}

func TestSecondMachineWithAMembersIdentityCannotRemoveIt(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	twin := r.addWorker("twin", testMachineSpec{Anonymous: true}, func(n node) {
		n.infrastructure.Status.Identity.UUID, n.infrastructure.Status.Identity.Disposable = worker.id, true
	})
	r.await(r.controlPlane, joined, "twin: Machine w has taken it")
	r.patch(twin.infrastructure, "status: {identity: {gone: true}}")
	r.delete(twin.machine)
	r.awaitRemoval(twin.machine)
	r.expectStillMember(worker)
}

func TestMachineThatTheCacheLacksKeepsItsNode(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	r.patch(worker.machine, "metadata: {labels: {%s: ''}}", unseenLabel)
	r.await(r.controlPlane, joined, "False "+controlplanev1.StrayMachinesReason, worker.id)

	// Were the Machine really gone, either of these would take the node along.
	r.delete(worker.config, r.controlPlane)
	r.await(worker.config, ready, "stays until Machine w is too")
	r.await(r.controlPlane, clusterv1.DeletingCondition, "waiting for Machine w")
	r.expectStillMember(worker)
}

func TestMissingMachineKeepsItsNodeUntilItsConfigIsDeleted(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	patches := r.inventory().Patches
	r.patch(worker.machine, "metadata: {finalizers: null}")
	r.delete(worker.machine)
	r.await(r.controlPlane, joined, "False "+controlplanev1.StrayMachinesReason, worker.id)
	r.expectStillMember(worker)
	r.Expect(r.inventory().Patches).To(Equal(patches))

	r.hardware.destroy(worker.id)
	r.delete(worker.config, worker.infrastructure)
	r.expectNoTrace(worker)
	r.awaitSettled()
}
