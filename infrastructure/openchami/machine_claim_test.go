package openchami

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func TestTwoManagementClustersRaceForOneNode(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.BootService, busyNodes(1))
	rigs := []*rig{startRig(t, s), startRig(t, s)}
	arrived, proceed := s.holdAt(createGroup)
	machines := []*infrav1.OpenCHAMIMachine{rigs[0].addMachine("a"), rigs[1].addMachine("a")}
	rigs[0].Eventually(arrived.Load).Should(BeEquivalentTo(2))
	proceed()
	rigs[0].Eventually(s.claims).Should(HaveLen(1))
	winner := 0
	if strings.Contains(s.claims()[0].Description, rigs[1].namespace) {
		winner = 1
	}
	rigs[winner].await(machines[winner], "True NodeStarted")
	rigs[1-winner].await(machines[1-winner], "False NoFreeNode", "claimed")
	rigs[1-winner].remove(machines[1-winner])

	s.g.Expect(s.Events(firstNode.Xname)).To(HaveExactElements(
		HaveField("Kind", sim.EntryWritten), HaveField("Kind", sim.PoweredOff), HaveField("Kind", sim.OverrideSet), HaveField("Kind", sim.PoweredOn)))
	s.g.Expect(s.claims()).To(HaveLen(1))
}

func TestADiscoveryNeitherGivesARunningNodeAwayNorRebootsIt(t *testing.T) {
	owner := newRig(t, 1)
	s, rival := owner.site, startRig(t, owner.site)
	// The rival has seen the node free, and its claim arrives only after the discovery.
	var delayed atomic.Bool
	gate := make(chan struct{})
	proceed := sync.OnceFunc(func() { close(gate) })
	t.Cleanup(proceed)
	s.Before(func(method string, _ *http.Request) {
		if method == createGroup && delayed.CompareAndSwap(false, true) {
			<-gate
		}
	})
	late := rival.addMachine("late")
	rival.Eventually(delayed.Load).Should(BeTrue())
	m := owner.joinedMachine("a")
	events := s.Events(firstNode.Xname)
	owner.stop()

	s.Rediscover()
	proceed()
	rival.await(late, "False NoFreeNode")
	rival.awaitPolls(3)
	owner.Expect(s.claims()).To(ConsistOf(HaveField("Members.IDs", BeEmpty())))

	owner.start()
	owner.Eventually(s.claims).Should(ConsistOf(HaveField("Members.IDs", ConsistOf(firstNode.Xname))))
	owner.await(owner.addMachine("sibling"), "False NoFreeNode")
	owner.await(m, "True NodeJoined")
	owner.Expect(s.Events(firstNode.Xname)).To(Equal(events))
}

func TestADeletedClaimOrEntryIsRestored(t *testing.T) {
	r := newRig(t, 1)
	m := r.joinedMachine("a")
	claims := r.site.claims()
	r.stop()
	r.site.admin(http.MethodDelete, claimPath(firstNode.Xname), "")
	rival := startRig(t, r.site)
	rival.await(rival.addMachine("b"), "False NoFreeNode", "another machine's boot entry")
	r.start()
	r.Eventually(r.site.claims).Should(Equal(claims))

	r.site.admin(http.MethodDelete, sim.BootServicePath+"/bootconfigurations/"+r.site.entriesOf(firstNode.Xname)[0].UID, "")
	r.Eventually(func() string { return r.site.Script(firstNode.Xname) }).Should(ContainSubstring(diskKernel))
	r.await(m, "True NodeJoined")
	r.site.expectSwitched(firstNode.Xname, sim.PoweredOn)
}

func TestANodeThatLostBothClaimAndEntryGoesToNoSibling(t *testing.T) {
	r := newRig(t, 1)
	m := r.joinedMachine("a")
	r.stop()
	r.site.admin(http.MethodDelete, claimPath(firstNode.Xname), "")
	r.site.admin(http.MethodDelete, sim.BootServicePath+"/bootconfigurations/"+r.site.entriesOf(firstNode.Xname)[0].UID, "")
	r.start()
	r.await(m, "False ClaimLost")
	r.await(r.addMachine("b"), "False NoFreeNode", "still run other Machines")
	r.Expect(r.site.claims()).To(BeEmpty())
	r.site.expectSwitched(firstNode.Xname, sim.PoweredOn)
}

func (s *site) stealClaim(xname string) {
	s.admin(http.MethodPatch, claimPath(xname), `{"tags":["owner:someone-else"]}`)
}

func TestALostClaimEndsAllControlOfTheNode(t *testing.T) {
	r := newRig(t, 1)
	m := r.joinedMachine("a")
	r.site.stealClaim(firstNode.Xname)
	claims := r.site.claims()
	r.await(m, "False ClaimLost")
	r.remove(m)
	r.Expect(r.site.claims()).To(Equal(claims))
	r.Expect(r.site.entriesOf(firstNode.Xname)).To(BeEmpty())
	r.site.expectSwitched(firstNode.Xname, sim.PoweredOn)
}

func TestACopiedManifestDoesNotPassForTheOriginalsNode(t *testing.T) {
	r := newRig(t, 1)
	original := r.joinedMachine("original")
	before, events := r.site.Dump(), r.site.Events(firstNode.Xname)
	for name, stage := range map[string]infrav1.OpenCHAMIStage{"starting": infrav1.StageStarting, "joined": infrav1.StageJoined} {
		m := r.addMachine(name, func(m *infrav1.OpenCHAMIMachine, _ *clusterv1.Machine) {
			m.Spec = *original.Spec.DeepCopy()
			m.Spec.Allocation.Stage = stage
		})
		r.await(m, "False ClaimLost")
		r.Expect(m.Status.Identity).To(BeNil())
		r.Expect(m.Status.Initialization.Provisioned).To(BeNil())
		r.remove(m)
	}
	r.Expect(r.site.Dump()).To(Equal(before))
	r.Expect(r.site.Events(firstNode.Xname)).To(Equal(events))
}

func TestTheClaimIsCheckedBetweenOneChangeAndTheNext(t *testing.T) {
	t.Parallel()
	for call, reason := range map[string]string{createEntry: "NoFreeNode", patchSystem: "ClaimLost"} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := startRig(t, newSite(t, sim.BootService, busyNodes(1)))
			arrived, proceed := r.site.holdAt(call)
			m := r.addMachine("a")
			r.Eventually(arrived.Load).Should(BeEquivalentTo(1))
			switched := r.site.switched(firstNode.Xname)
			r.site.stealClaim(firstNode.Xname)
			proceed()
			r.await(m, "False "+reason)
			r.site.expectSwitched(firstNode.Xname, switched...)
		})
	}
}

func TestANodeThatIsDisabledBeforeItsStartIsExchanged(t *testing.T) {
	r := newRig(t, 2)
	arrived, proceed := r.site.holdAt(createGroup)
	m := r.addMachine("a")
	r.Eventually(arrived.Load).Should(BeEquivalentTo(1))
	r.Expect(r.refresh(m)).To(Succeed())
	disabled := nodeOf(m)
	r.site.SetEnabled(disabled, false)
	proceed()
	r.await(m, "True NodeStarted")
	r.Expect(nodeOf(m)).NotTo(Equal(disabled))
	r.Expect(r.site.Events(disabled)).To(BeEmpty())
	r.Expect(r.site.claims()).To(HaveLen(1))
}

func TestRemediationRestartsOnlyANodeThatIsStillTheMachines(t *testing.T) {
	r := newRig(t, 2)
	remediate := func(m *infrav1.OpenCHAMIMachine) *infrav1.OpenCHAMIRemediation {
		r.patchStatus(r.ownerOf(m), `{"conditions":[{"type":"HealthCheckSucceeded","status":"False","reason":"UnhealthyNode","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}`)
		request := &infrav1.OpenCHAMIRemediation{ObjectMeta: r.meta(m.Name)}
		request.OwnerReferences = m.OwnerReferences
		r.create(request)
		return request
	}
	ours, stolen := r.joinedMachine("ours"), r.joinedMachine("stolen")
	r.site.stealClaim(nodeOf(stolen))
	refused := remediate(stolen)
	remediate(ours)
	r.Eventually(func() []sim.EventKind { return r.site.switched(nodeOf(ours)) }).Should(HaveExactElements(sim.PoweredOn, sim.Restarted))
	r.Expect(r.site.Host(nodeOf(ours)).Boot.NetworkFirst).To(BeFalse())
	r.Eventually(func() (string, error) {
		err := r.refresh(refused)
		return fmt.Sprint(refused.Status), err
	}).Should(ContainSubstring("someone else's"))
	r.site.expectSwitched(nodeOf(stolen), sim.PoweredOn)
}
