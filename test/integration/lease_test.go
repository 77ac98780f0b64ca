package integration_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

var (
	leased         = testMachineSpec{Leased: true}
	leasedAndStill = testMachineSpec{Leased: true, Off: true}
)

// expectReturned wants what the machine's provider was told, and nothing left in Omni.
func (r *rig) expectReturned(n node, want infrav1.DiskState) {
	r.t.Helper()
	r.expectNoTrace(n)
	told, _ := r.hardware.returned.Load(n.machine.Name)
	r.Expect(told).To(Equal(want))
}

// awaitLease returns the join data once the bootstrap provider knows the machine to be leased.
func (r *rig) awaitLease(n node) []byte {
	r.t.Helper()
	r.Eventually(func() (bool, error) {
		err := r.refresh(n.config)
		return n.config.Status.Machine.Leased, err
	}).Should(BeTrue())
	data := &corev1.Secret{ObjectMeta: r.meta(n.config.Name)}
	r.must(r.refresh(data))
	return data.Data["value"]
}

func (r *rig) kill(n node) {
	r.t.Helper()
	r.omni.SetDisconnectAfter(time.Millisecond)
	r.must(r.fleet.SetHung(n.id, true))
	r.Eventually(r.inOmni).WithArguments(n).Should(HaveField("Connected", false))
}

func (r *rig) giveToAnotherCluster(n node) {
	r.t.Helper()
	omnitest.Await[*omnires.MachineStatus](r.t, r.omni.State(), n.id)
	set := omnitest.NewControlPlane("theirs")
	r.byHand(omnitest.NewCluster("theirs"), set, omnitest.NewPatch("theirs", "trust", guest.TrustDocument(r.omni.CA())), omnires.NewMachineSetNode(n.id, set))
	r.Eventually(r.inOmni).WithArguments(n).Should(runIn("theirs"))
}

func TestLeasedMachinesAreWipedOnScaleDownAndWithTheirCluster(t *testing.T) {
	r := newRig(t)
	r.create(r.object(fmt.Sprintf("{apiVersion: %s, kind: TestMachineTemplate, metadata: {name: leased}, spec: {template: {spec: {leased: true}}}}", infrav1.GroupVersion)))
	r.controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef.Name = "leased"
	r.apply()
	r.awaitSettled()
	worker, member := r.runningWorker("w", leased), r.controlPlaneNodes()[0]
	r.Expect(infrav1.DisksOf(member.machine)).To(Equal(infrav1.DisksInUse))

	r.delete(worker.machine)
	r.expectReturned(worker, infrav1.DisksWiped)
	r.delete(r.controlPlane)
	r.expectReturned(member, infrav1.DisksWiped)
}

func TestLeasedMachineThatNeverJoinedIsUntouched(t *testing.T) {
	r := runningRig(t)
	worker := r.addWorker("w", leasedAndStill)
	r.awaitLease(worker)
	r.delete(worker.machine)
	r.expectReturned(worker, infrav1.DisksUntouched)
}

func TestConfigOfAnUnmatchedLeasedMachineGoesAfterItsMachineVanished(t *testing.T) {
	r := runningRig(t)
	worker := r.addWorker("w", leasedAndStill)
	r.awaitLease(worker)
	r.patch(worker.config, "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}")
	r.await(worker.config, "Paused", "True ")
	r.delete(worker.machine)
	r.patch(worker.machine, "metadata: {finalizers: null}")
	r.awaitRemoval(worker.machine)
	r.must(client.IgnoreNotFound(env.Client.Delete(t.Context(), worker.infrastructure)))
	r.must(client.IgnoreNotFound(env.Client.Delete(t.Context(), worker.config)))
	r.patch(worker.config, "metadata: {annotations: {cluster.x-k8s.io/paused: null}}")
	r.awaitRemoval(worker.infrastructure, worker.config)
}

func TestDeadLeasedMachineNeverPassesForWiped(t *testing.T) {
	for name, test := range map[string]struct {
		giveUp func(*rig, node)
		want   infrav1.DiskState
	}{
		"the annotation": {func(r *rig, n node) {
			r.patch(n.machine, "metadata: {annotations: {%s: 'true'}}", infrav1.AbandonWipeAnnotation)
		}, infrav1.DisksUnwiped},
		"the delete policy": {func(r *rig, _ node) { r.patch(r.controlPlane, "spec: {deletePolicy: {destroyMachines: true}}") }, infrav1.DisksUnwiped},
		"removal in Omni":   {func(r *rig, n node) { r.removeByHand(siderolink.NewLink(n.id, nil)) }, infrav1.DisksUnwiped},
		"the hook removed by hand": {func(r *rig, n node) {
			r.patch(n.machine, "metadata: {annotations: {%s: null}}", controlplanev1.MemberHook)
		}, infrav1.DisksInUse},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningRig(t)
			worker := r.runningWorker("w", leased)
			r.kill(worker)
			r.delete(worker.machine)
			r.await(r.controlPlane, joined, "w: it cannot be wiped", infrav1.AbandonWipeAnnotation)
			test.giveUp(r, worker)
			r.expectReturned(worker, test.want)
		})
	}
}

func TestLeasedMachineThatReturnsWithItsDataIsNotWiped(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", leased)
	r.patch(r.controlPlane, "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}")
	r.await(r.controlPlane, "Paused", "True ")
	r.delete(worker.machine)
	r.removeByHand(siderolink.NewLink(worker.id, nil))
	r.Eventually(r.inOmni).WithArguments(worker).Should(And(HaveField("Connected", true), HaveField("Cluster", "")), "it registers again")

	r.patch(r.controlPlane, "metadata: {annotations: {cluster.x-k8s.io/paused: null}}")
	r.await(r.controlPlane, joined, "w: waiting for Omni to see it in maintenance mode")
	r.patch(r.controlPlane, "spec: {wipeTimeoutSeconds: 1}")
	r.expectReturned(worker, infrav1.DisksUnwiped)
}

func TestDeadLeasedMachineIsKnownAgainAfterAMove(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", leased)
	r.kill(worker)
	r.must(env.Client.Status().Patch(t.Context(), worker.config, mergePatch(t, "status: null")))
	r.awaitLease(worker)
	r.Eventually(func(g Gomega) {
		worker.machine.Annotations = nil
		g.Expect(r.refresh(worker.config)).To(Succeed())
		g.Expect(r.refresh(worker.machine)).To(Succeed())
		g.Expect(worker.config.Status.Machine.ID).To(Equal(worker.id))
		g.Expect(worker.machine.Annotations).NotTo(HaveKey(bootstrapv1.IdentityHook))
	}).Should(Succeed())
	r.Expect(infrav1.DisksOf(worker.machine)).To(Equal(infrav1.DisksInUse))
}

func TestRecordOfAnEarlierLifeIsNotMatched(t *testing.T) {
	r := runningRig(t)
	worker := r.addWorker("w", leasedAndStill)
	data := r.awaitLease(worker)
	r.patch(worker.config, "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}")
	r.await(worker.config, "Paused", "True ")
	earlier := node{id: worker.id[:24] + "000000000000"} // It has the same address.
	r.hardware.boot(earlier.id, "earlier", data)
	r.Eventually(r.inOmni).WithArguments(earlier).Should(HaveField("Connected", true))
	r.kill(earlier)
	// Once this one has been matched by its address, the providers' caches hold all that came before.
	r.runningWorker("later", leased)
	r.patch(worker.config, "metadata: {annotations: {cluster.x-k8s.io/paused: null}}")
	r.await(worker.config, "Paused", "False ")
	r.Consistently(func() (string, error) {
		err := r.refresh(worker.config)
		return worker.config.Status.Machine.ID, err
	}).Should(BeEmpty())

	r.hardware.boot(worker.id, "w", data)
	r.awaitMember(worker)
}

func TestLeasedMachineThatAnotherClusterTookIsNotSwitchedOff(t *testing.T) {
	r := runningRig(t)
	r.patch(r.controlPlane, "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}")
	r.await(r.controlPlane, "Paused", "True ")
	worker := r.addWorker("w", leased)
	r.awaitLease(worker)
	r.giveToAnotherCluster(worker)
	r.delete(worker.machine)
	r.await(worker.config, ready, "False ", "cluster theirs has machine")
	r.Consistently(r.hardware.has).WithArguments(worker.id).Should(BeTrue())

	r.removeByHand(omnires.NewCluster("theirs"))
	r.expectNoTrace(worker)
}

func TestMachineTakenOnItsWayBackToThePoolIsReported(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", leased)
	r.patch(worker.infrastructure, "metadata: {finalizers: [test.omnebula.invalid/hold]}")
	r.patch(worker.infrastructure, "spec: {leased: false}") // Its provider is slow to switch it off.
	r.delete(worker.machine)
	r.await(worker.config, ready, "to return its machine")
	r.giveToAnotherCluster(worker)
	r.patch(worker.infrastructure, "metadata: {finalizers: null}")
	r.awaitRemoval(worker.machine)
	r.Expect(r.inOmni(worker)).To(runIn("theirs"))
	r.Eventually(func() ([]eventsv1.Event, error) {
		events := &eventsv1.EventList{}
		err := env.Client.List(t.Context(), events, client.InNamespace(r.namespace))
		return events.Items, err
	}).Should(ContainElement(And(HaveField("Reason", "MachineTaken"), HaveField("Note", ContainSubstring("theirs")))))
}
