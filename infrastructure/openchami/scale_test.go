package openchami

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

// pollCalls are the lists that all machines of a connection share.
const pollCalls = 4

func TestCallsDoNotGrowWithTheInventoryOrTheMachines(t *testing.T) {
	few := measureCalls(t, 10, 2)
	many := measureCalls(t, 10_000, 500)
	t.Logf("calls per machine: %.1f of 2 on 10 nodes, %.1f of 500 on 10,000 nodes", few, many)
	// A pass that loses a write to the API server is repeated.
	NewWithT(t).Expect(many).To(BeNumerically("<=", few*1.1))
}

// measureCalls returns the calls that bring one machine from nothing to joined, and checks that idle ones make none.
func measureCalls(t *testing.T, nodes, machines int) float64 {
	s := newSite(t, sim.BootService, sim.Inventory(nodes))
	r := startRig(t, s, func(r *rig) {
		// More workers than a session has room for would repeat passes on a slow machine.
		r.workers = 5
		r.SetDefaultEventuallyTimeout(8 * time.Minute)
		if nodes > 100 {
			r.timing.BusyPoll, r.timing.IdlePoll = 3*time.Second, 3*time.Second
		}
	})
	r.await(r.infra, "True ")
	awaitAll := func(reason string) {
		r.Eventually(func() (done int, err error) {
			var list infrav1.OpenCHAMIMachineList
			err = env.Client.List(t.Context(), &list, client.InNamespace(r.namespace))
			for i := range list.Items {
				if conditions.GetReason(&list.Items[i], clusterv1.ReadyCondition) == reason {
					done++
				}
			}
			return done, err
		}, 10*time.Minute, 2*time.Second).Should(Equal(machines))
	}
	unshared := func() int {
		calls := s.Calls()
		return calls.Total() - pollCalls*calls[listGroups]
	}

	s.ResetCalls()
	var all []*infrav1.OpenCHAMIMachine
	for i := range machines {
		all = append(all, r.addMachine(fmt.Sprint("m", i)))
	}
	awaitAll(infrav1.NodeStartedReason)
	for _, m := range all {
		r.patchStatus(r.ownerOf(m), `{"nodeRef":{"name":"`+m.Name+`"}}`)
	}
	awaitAll(infrav1.NodeJoinedReason)
	r.Expect(s.Calls()[createGroup]).To(BeNumerically("<=", machines*11/10), "machines must not race each other")
	r.Expect(s.claims()).To(HaveLen(machines))
	r.Expect(s.Calls()[resetSystem]).To(Equal(machines))
	perMachine := float64(unshared()) / float64(machines)

	// A restart makes every machine look again.
	r.stop()
	r.start()
	r.awaitPolls(3)
	s.ResetCalls()
	r.awaitPolls(2)
	r.stop()
	r.Expect(unshared()).To(BeNumerically("~", 0, pollCalls-1), "only a poll that the count cuts in two may be left over")
	return perMachine
}
