package integration_test

import (
	"testing"

	"github.com/cosi-project/runtime/pkg/safe"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

const stagedPatch = "spec: {patches: [{name: staged, inline: {machine: {nodeLabels: {staged: 'yes'}}}}]}"

func TestSuspendStagesChangesAndSendsNothing(t *testing.T) {
	r := runningRig(t)
	leaving := r.runningWorker("leaving", vm)
	r.awaitSettled()
	writes := r.omni.Calls().Writes()

	r.patch(r.controlPlane, "spec: {suspend: true, replicas: 3}")
	r.patch(r.controlPlane, stagedPatch)
	r.awaitDrainHook(leaving, true)
	r.delete(leaving.machine)
	joining := r.addWorker("joining", vm)
	r.await(r.controlPlane, controlplanev1.SuspendedCondition, "True")
	r.await(r.controlPlane, synced, "False Suspended", "create ConfigPatch", "staged")
	r.await(r.controlPlane, joined, "joining, leaving: waiting for spec.suspend")

	token := &corev1.Secret{ObjectMeta: r.meta("prod-kubeconfig")}
	r.delete(token)
	r.Eventually(r.refresh).WithArguments(token).Should(Succeed())
	r.expectStillMember(leaving)
	r.awaitDrainHook(leaving, true)
	r.Expect(r.controlPlaneNodes()).To(HaveLen(1))
	r.Expect(r.omni.Calls().Writes()).To(Equal(writes))

	r.patch(r.controlPlane, "spec: {suspend: false, replicas: 1}")
	r.awaitMember(joining)
	r.awaitDrainHook(joining, false)
	r.expectNoTrace(leaving)
	r.Expect(r.stagedPatch()).NotTo(BeNil())
}

func TestDeletionWaitsWhileSuspended(t *testing.T) {
	r := runningRig(t)
	first := r.controlPlaneNodes()[0]
	r.patch(r.controlPlane, "spec: {suspend: true}")
	r.deleteClusterObject()
	r.delete(r.controlPlane)
	r.await(r.controlPlane, clusterv1.DeletingCondition, "Suspended", "spec.suspend")
	r.expectStillMember(first)

	r.patch(r.controlPlane, "spec: {suspend: false}")
	r.awaitRemoval(r.controlPlane)
	r.expectEmptyOmni()
}

// stagedPatch returns the patch of that name as Omni holds it, or nil.
func (r *rig) stagedPatch() *omnires.ConfigPatch {
	r.t.Helper()
	patches, err := safe.StateListAll[*omnires.ConfigPatch](r.t.Context(), r.omni.State())
	r.must(err)
	patch, _ := patches.Find(func(patch *omnires.ConfigPatch) bool {
		name, _ := patch.Metadata().Annotations().Get("name")
		return name == "staged"
	})
	return patch
}

func (r *rig) stagedPatchText() string {
	r.t.Helper()
	patch := r.stagedPatch()
	if patch == nil {
		return ""
	}
	buffer, err := patch.TypedSpec().Value.GetUncompressedData()
	r.must(err)
	defer buffer.Free()
	return string(buffer.Data())
}

func (r *rig) tamper() {
	r.t.Helper()
	patch := r.stagedPatch()
	r.must(patch.TypedSpec().Value.SetUncompressedData([]byte("machine: {nodeLabels: {tampered: 'yes'}}")))
	r.must(r.omni.State().Update(r.t.Context(), patch))
}

func TestDriftIsRepairedByWatchOrElseBySyncInterval(t *testing.T) {
	r := runningRig(t)
	r.patch(r.controlPlane, "spec: {syncInterval: 24h}")
	r.patch(r.controlPlane, stagedPatch)
	r.Eventually(r.stagedPatchText).Should(ContainSubstring("staged"))

	r.tamper()
	r.Eventually(r.stagedPatchText).Should(ContainSubstring("staged"))
	r.must(r.omni.State().TeardownAndDestroy(t.Context(), r.stagedPatch().Metadata()))
	r.Eventually(r.stagedPatchText).Should(ContainSubstring("staged"))

	r.awaitPass()
	r.awaitSettled()
	r.Eventually(r.inventory).Should(HaveField("Machines", HaveEach(HaveField("Stage", omnisim.StageRunning))))
	r.omni.StallWatches()
	r.tamper()
	r.awaitPass()
	r.Consistently(r.stagedPatchText).Should(ContainSubstring("tampered"))
	r.patch(r.controlPlane, "spec: {syncInterval: 10s}")
	r.Eventually(r.stagedPatchText).Should(ContainSubstring("staged"))
}
