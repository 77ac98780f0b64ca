package openchami

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func TestAnUnconfirmedWipeKeepsTheNodeOutUntilItIsCleared(t *testing.T) {
	r := newRig(t, 1)
	m := r.joinedMachine("a")
	r.retire(m, infrav1.DisksUnwiped)
	r.awaitRemoval(m)
	r.Expect(r.site.Host(firstNode.Xname).On).To(BeFalse())
	r.Expect(r.site.entriesOf(firstNode.Xname)).To(BeEmpty())
	r.Expect(r.site.claims()).To(ConsistOf(And(HaveField("Tags", ContainElement(nodepool.UnwipedTag)), HaveField("Description", ContainSubstring("Wipe unconfirmed")))))
	r.awaitCondition(r.infra, infrav1.NodesClearedCondition, "False WipeUnconfirmed", firstNode.Xname)

	r.site.Rediscover()
	next := r.addMachine("b")
	r.await(next, "False NoFreeNode", "quarantine", firstNode.Xname)
	r.site.admin(http.MethodDelete, claimPath(firstNode.Xname), "")
	r.await(next, "True NodeStarted")
	r.awaitCondition(r.infra, infrav1.NodesClearedCondition, "True")
}

func TestAnUnwipedNodeWhoseClaimWasDeletedStillGoesToQuarantine(t *testing.T) {
	r := newRig(t, 1)
	m := r.joinedMachine("a")
	r.stop()
	r.site.admin(http.MethodDelete, claimPath(firstNode.Xname), "")
	r.annotate(m, infrav1.PoweredOffAnnotation, firstNode.Xname)
	r.retire(m, infrav1.DisksUnwiped)
	r.start()
	r.awaitRemoval(m)
	r.Expect(r.site.claims()).To(ConsistOf(HaveField("Tags", ContainElement(nodepool.UnwipedTag))))
}

func TestADeadBMCHoldsUpAReleaseButNotAQuarantine(t *testing.T) {
	r := newRig(t, 2, func(r *rig) { r.timing.PowerPatience = 0 })
	wiped, dead := r.joinedMachine("wiped"), r.joinedMachine("dead")
	r.site.SetBMCUnreachable(nodeOf(wiped), true)
	r.site.SetBMCUnreachable(nodeOf(dead), true)
	r.retire(wiped, infrav1.DisksWiped)
	r.retire(dead, infrav1.DisksUnwiped)
	r.awaitRemoval(dead)
	r.await(wiped, "False PowerFailed", infrav1.PoweredOffAnnotation)
	r.Expect(r.site.entriesOf(nodeOf(wiped))).To(HaveLen(1))
	r.Expect(r.site.claims()).To(HaveLen(2))

	r.site.SetBMCUnreachable(nodeOf(wiped), false)
	r.awaitRemoval(wiped)
	r.Expect(r.site.claims()).To(ConsistOf(HaveField("Label", nodepool.Label(nodeOf(dead)))))
}

func TestTheClaimGoesLast(t *testing.T) {
	r := newRig(t, 1)
	m := r.joinedMachine("a")
	arrived, proceed := r.site.holdAt("smd DELETE /groups/{label}")
	r.retire(m, infrav1.DisksWiped)
	r.Eventually(arrived.Load).Should(BeEquivalentTo(1))
	r.Expect(r.site.Host(firstNode.Xname).On).To(BeFalse())
	r.Expect(r.site.entriesOf(firstNode.Xname)).To(BeEmpty())
	proceed()
	r.awaitRemoval(m)
}

func TestDeletingOnlyTheInfrastructureLeavesAMemberRunning(t *testing.T) {
	r := newRig(t, 1)
	m := r.joinedMachine("a")
	r.annotate(r.ownerOf(m), controlplanev1.MemberHook, "id")
	r.delete(m)
	r.await(m, "False NodeInUse", "delete the Machine")
	r.delete(r.ownerOf(m))
	r.await(m, "False NodeInUse", "hooks")
	r.site.expectSwitched(firstNode.Xname, sim.PoweredOn)

	r.patch(r.ownerOf(m), fmt.Sprintf(`{"metadata":{"annotations":{%q:null,%q:"Wiped"}}}`, controlplanev1.MemberHook, infrav1.DisksAnnotation))
	r.awaitRemoval(m)
	r.Expect(r.site.claims()).To(BeEmpty())
}

func TestAnOrphanKeepsItsClaimAndItsPower(t *testing.T) {
	r := newRig(t, 1, func(r *rig) {
		r.cluster.Finalizers = []string{clusterv1.ClusterFinalizer}
		r.cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{
			APIGroup: controlplanev1.GroupVersion.Group, Kind: controlplanev1.OmniControlPlaneKind, Name: "prod",
		}
	})
	m := r.joinedMachine("a")
	controlPlane := &controlplanev1.OmniControlPlane{ObjectMeta: r.meta("prod")}
	r.Expect(json.Unmarshal([]byte(`{"connectionRef":{"name":"omni"},"version":"v1.34.3","talos":{"version":"v1.12.6"},"deletePolicy":{"orphan":true},
		"machineTemplate":{"spec":{"infrastructureRef":{"apiGroup":"infrastructure.cluster.x-k8s.io","kind":"OpenCHAMIMachineTemplate","name":"prod"}}}}`), &controlPlane.Spec)).To(Succeed())
	r.create(controlPlane)
	before := r.site.Dump()
	r.delete(r.cluster)
	r.retire(m, infrav1.DisksInUse)
	r.awaitRemoval(m)
	r.Expect(r.site.Dump()).To(Equal(before))
	r.site.expectSwitched(firstNode.Xname, sim.PoweredOn)
}
