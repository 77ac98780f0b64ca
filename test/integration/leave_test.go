package integration_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

func TestInvalidPatchDoesNotBlockARemoval(t *testing.T) {
	r := runningRig(t)
	leaving, staying := r.runningWorker("leaving", vm), r.runningWorker("staying", vm)
	const invalid = "spec: {patches: [{name: typo, inline: {machine: {nonsense: true}}}]}"
	r.patch(leaving.config, invalid)
	r.patch(r.controlPlane, invalid)
	r.await(r.controlPlane, synced, "False "+controlplanev1.InvalidTemplateReason, "patch typo")

	r.delete(leaving.machine)
	r.awaitRemoval(leaving.machine)
	r.expectStillMember(staying)
	r.patch(r.controlPlane, "spec: {patches: null}")
	r.expectNoTrace(leaving)
}

func TestHungVMIsDestroyedOnlyAfterTheWipeTimeout(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	r.must(r.fleet.SetHung(worker.id, true))
	r.delete(worker.machine)
	r.await(r.controlPlane, joined, "w: waiting for Omni to wipe it")
	r.Consistently(r.hardware.has).WithArguments(worker.id).Should(BeTrue())

	// The deadline is still ahead, so nothing but the passing of time ends the wait.
	r.must(r.refresh(worker.machine))
	r.patch(r.controlPlane, "spec: {wipeTimeoutSeconds: %d}", int(time.Since(worker.machine.DeletionTimestamp.Time).Seconds())+3)
	r.expectNoTrace(worker)
}

func TestDeadMachineThatKeepsItsDisksIsWaitedFor(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", metal)
	r.patch(r.controlPlane, "spec: {wipeTimeoutSeconds: 1}")
	r.omni.SetDisconnectAfter(time.Millisecond)
	r.must(r.fleet.SetHung(worker.id, true))
	r.delete(worker.machine)
	r.await(r.controlPlane, joined, "w: it cannot be wiped while it is not connected")
	r.Consistently(r.refresh).WithArguments(worker.infrastructure).WithTimeout(2 * time.Second).Should(Succeed())

	r.must(r.fleet.SetHung(worker.id, false))
	r.awaitRemoval(worker.machine)
	r.Expect(r.inOmni(worker)).To(And(HaveField("Cluster", ""), HaveField("Stage", omnisim.StageMaintenance)))
}

func TestConfigDeletedOutOfTurnRemovesNoNode(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	r.delete(worker.config)
	r.await(worker.config, ready, "stays until Machine w is too")
	r.awaitPass()
	r.expectStillMember(worker)

	r.delete(worker.machine)
	r.expectNoTrace(worker)
}

func TestHookFromTheMachineTemplateComesFirstAndIsNotPutBack(t *testing.T) {
	const hook = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/backup"
	r := newRig(t)
	r.controlPlane.Spec.MachineTemplate.ObjectMeta.Annotations = map[string]string{hook: "someone"}
	r.apply()
	r.awaitSettled()
	old := r.controlPlaneNodes()[0]
	r.delete(old.machine)
	r.Eventually(r.inventory).Should(HaveField("Clusters", ConsistOf(HaveField("EtcdMembers", HaveLen(2)))))
	r.expectStillMember(old)

	r.patch(old.machine, "metadata: {annotations: {%s: null}}", hook)
	r.expectNoTrace(old)
	r.awaitSettled()
}
