package openchami

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

// restore stops the manager, and replaces a started machine with what a backup of an earlier stage holds.
func (r *rig) restore(m *infrav1.OpenCHAMIMachine, stage infrav1.OpenCHAMIStage) *infrav1.OpenCHAMIMachine {
	r.stop()
	restored := &infrav1.OpenCHAMIMachine{ObjectMeta: r.meta(m.Name), Spec: *m.Spec.DeepCopy()}
	restored.OwnerReferences, restored.Finalizers = m.OwnerReferences, []string{infrav1.OpenCHAMIMachineFinalizer}
	restored.Spec.Allocation.Stage, restored.Spec.ProviderID = stage, ""
	r.patch(m, `{"metadata":{"finalizers":null}}`)
	r.delete(m)
	r.create(restored)
	return restored
}

func TestABackupFromBeforeTheStartNeitherResetsNorFreesTheNode(t *testing.T) {
	r := newRig(t, 1)
	m := r.startedMachine("a")
	for _, stage := range []infrav1.OpenCHAMIStage{infrav1.StageClaiming, infrav1.StageClaimed} {
		m = r.restore(m, stage)
		r.start()
		r.await(m, "True NodeStarted")
		r.site.expectSwitched(firstNode.Xname, sim.PoweredOn)
	}

	m = r.restore(m, infrav1.StageClaimed)
	r.retire(m, infrav1.DisksUnknown)
	r.start()
	r.awaitRemoval(m)
	r.Expect(r.site.claims()).To(ConsistOf(HaveField("Tags", ContainElement(nodepool.UnwipedTag))))
	r.site.expectSwitched(firstNode.Xname, sim.PoweredOn, sim.PoweredOff)
}

func TestAReadyNodeWinsBackItsClaimAndItsEntry(t *testing.T) {
	r := newRig(t, 1)
	m := r.joinedMachine("a")
	r.patchStatus(r.ownerOf(m), `{"conditions":[{"type":"`+clusterv1.MachineNodeReadyCondition+
		`","status":"True","reason":"NodeReady","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}`)
	claims := r.site.claims()
	r.stop()
	r.site.admin(http.MethodDelete, claimPath(firstNode.Xname), "")
	r.site.admin(http.MethodDelete, sim.BootServicePath+"/bootconfigurations/"+r.site.entriesOf(firstNode.Xname)[0].UID, "")
	r.site.admin(http.MethodPost, sim.SMDPath+"/groups", `{"label":"maintenance","members":{"ids":["`+firstNode.Xname+`"]}}`)
	r.start()
	r.await(m, "False ClaimLost")
	r.Expect(r.site.claims()).To(BeEmpty(), "the site wants the node back")

	r.site.admin(http.MethodDelete, sim.SMDPath+"/groups/maintenance", "")
	r.await(m, "True NodeJoined")
	r.Expect(r.site.claims()).To(Equal(claims))
	r.Expect(r.site.entriesOf(firstNode.Xname)).To(HaveLen(1))
	r.site.expectSwitched(firstNode.Xname, sim.PoweredOn)
}
