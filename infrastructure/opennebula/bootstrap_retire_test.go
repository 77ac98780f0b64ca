package opennebula

import (
	"encoding/base64"
	"maps"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

const blankMethod = "one.vm.updateconf"

func (r *rig) giveNode(m *infrav1.OpenNebulaMachine) {
	r.t.Helper()
	patch := client.RawPatch("application/merge-patch+json", []byte(`{"status":{"nodeRef":{"name":"node"}}}`))
	r.Expect(env.Client.Status().Patch(r.t.Context(), &clusterv1.Machine{ObjectMeta: r.meta(m.Name)}, patch)).To(Succeed())
}

// awaitBlanking waits for a BootstrapDataBlanked condition that, written "Status Reason: message", matches the pattern.
func (r *rig) awaitBlanking(m *infrav1.OpenNebulaMachine, pattern string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) string {
		g.Expect(r.refresh(m)).To(Succeed())
		c := conditions.Get(m, infrav1.BootstrapDataBlankedCondition)
		g.Expect(c).NotTo(BeNil())
		return string(c.Status) + " " + c.Reason + ": " + c.Message
	}).Should(MatchRegexp(pattern))
}

func (r *rig) guestContext(id int) map[string]string {
	vm, _ := r.cloud.VM(id)
	return maps.Clone(vm.Template.Vector("CONTEXT"))
}

func TestBootstrapDataIsBlankedOnceAfterTheNodeHasJoined(t *testing.T) {
	r := newRig(t)
	m, id := r.runningMachine("worker")
	r.awaitPolls(3)
	want := r.guestContext(id)
	r.Expect(want).To(And(
		HaveKeyWithValue("USER_DATA", base64.StdEncoding.EncodeToString([]byte(userData))),
		HaveKeyWithValue("VMID", strconv.Itoa(id)),
	))

	r.giveNode(m)
	r.awaitBlanking(m, "^True Blanked")
	want["USER_DATA"] = ""
	r.Expect(r.guestContext(id)).To(Equal(want))
	r.Expect(r.cloud.VMs()).To(ConsistOf(HaveField("UUID", m.Status.Identity.UUID)))

	// A move brings a new manager, and drops the status.
	r.stop()
	r.Expect(r.refresh(m)).To(Succeed())
	m.Status = infrav1.OpenNebulaMachineStatus{}
	r.Expect(env.Client.Status().Update(t.Context(), m)).To(Succeed())
	r.start()
	r.awaitBlanking(m, "^True Blanked")
	r.awaitPolls(3)
	r.Expect(r.unsharedCalls()).To(Equal(tap.Counts{allocate: 1, blankMethod: 1}))
}

func TestOmnisJoinDataStays(t *testing.T) {
	r := newRig(t)
	talos := r.addMachine("talos", func(_ *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) {
		machine.Spec.Bootstrap.ConfigRef = bootstrappedBy("OmniConfig")
	})
	other, _ := r.runningMachine("other")
	r.awaitReady(talos)
	r.giveNode(talos)
	r.giveNode(other)
	r.awaitBlanking(other, "^True")
	r.awaitPolls(3)
	r.Expect(r.guestContext(*recordedID(talos))["USER_DATA"]).NotTo(BeEmpty())
}

func TestBlankingWhoseReplyIsLostIsNotRepeated(t *testing.T) {
	r := newRig(t)
	m, id := r.runningMachine("worker")
	r.cloud.tap.LoseReplies(tap.Loss{Methods: []string{blankMethod}, Count: 1})
	r.giveNode(m)
	r.awaitBlanking(m, "^True")
	r.Expect(r.cloud.tap.RepliesToLose()).To(BeZero())
	r.Expect(r.guestContext(id)).To(HaveKeyWithValue("USER_DATA", ""))
	r.Expect(r.unsharedCalls()).To(HaveKeyWithValue(blankMethod, 1))
}

func TestRefusedBlankingIsReportedAndFinishedByTheNextManager(t *testing.T) {
	r := newRig(t)
	m, id := r.runningMachine("worker")
	const levelUse = 1
	r.byHand("one.vm.lock", id, levelUse, false)
	r.giveNode(m)
	r.awaitBlanking(m, "^False NotAuthorized: cannot blank.*unlock")
	r.Expect(conditions.IsTrue(m, clusterv1.ReadyCondition)).To(BeTrue())

	r.stop()
	r.byHand("one.vm.unlock", id)
	r.Expect(r.guestContext(id)["USER_DATA"]).NotTo(BeEmpty())
	r.start()
	r.awaitBlanking(m, "^True")
	r.Expect(r.guestContext(id)).To(HaveKeyWithValue("USER_DATA", ""))
}

func TestNothingIsBlankedWhilePaused(t *testing.T) {
	r := newRig(t)
	m, id := r.runningMachine("worker")
	r.patch(r.cluster, `{"spec":{"paused":true}}`)
	r.Eventually(func() bool { return r.refresh(m) == nil && conditions.IsTrue(m, clusterv1.PausedCondition) }).Should(BeTrue())
	r.giveNode(m)
	r.awaitPolls(3)
	r.Expect(r.guestContext(id)["USER_DATA"]).NotTo(BeEmpty())

	r.patch(r.cluster, `{"spec":{"paused":false}}`)
	r.awaitBlanking(m, "^True")
}
