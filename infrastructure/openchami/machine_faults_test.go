package openchami

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func TestBootServicesTrapsAreNamedBeforeAReboot(t *testing.T) {
	t.Parallel()
	withArgument := func(arg string) machineOption {
		return func(m *infrav1.OpenCHAMIMachine, _ *clusterv1.Machine) { m.Spec.Boot.KernelArgs = []string{arg} }
	}
	dropArguments := func(r *rig, m *infrav1.OpenCHAMIMachine) { r.patch(m, `{"spec":{"boot":{"kernelArgs":null}}}`) }
	setRole := func(r *rig, role string) {
		r.site.admin(http.MethodPatch, sim.SMDPath+"/State/Components/"+firstNode.Xname+"/Role", `{"Role":"`+role+`"}`)
	}
	for name, tc := range map[string]struct {
		role    string
		set     func(*rig)
		machine []machineOption
		want    []string
		mend    func(*rig, *infrav1.OpenCHAMIMachine)
	}{
		"an ampersand would be escaped": {machine: []machineOption{withArgument("a=b&c")}, want: []string{"False BootScriptEscaped", "&"}, mend: dropArguments},
		"a plus would be escaped":       {machine: []machineOption{withArgument("a=b+c")}, want: []string{"False BootScriptEscaped", "+"}, mend: dropArguments},
		"a node of a role that is not copied gets 200 and halt": {
			role: "Service",
			want: []string{"False BootScriptHalts"},
			mend: func(r *rig, _ *infrav1.OpenCHAMIMachine) { setRole(r, "Compute") },
		},
		"the node boots from another NIC than the last": {
			set:  func(r *rig) { r.site.SetBootNIC(firstNode.Xname, 0) },
			want: []string{"False WrongBootInterface", firstNode.NICs[0].MAC, firstNode.NICs[1].MAC},
			mend: func(r *rig, _ *infrav1.OpenCHAMIMachine) { r.site.SetBootNIC(firstNode.Xname, 1) },
		},
		"an entry of the site outranks ours": {
			set: func(r *rig) {
				r.site.admin(http.MethodPost, sim.BootServicePath+"/bootconfigurations", fmt.Sprintf(
					`{"metadata":{"name":"debug"},"spec":{"hosts":[%q],"macs":[%q],"nids":[1],"kernel":"http://site.invalid/debug"}}`, firstNode.Xname, firstNode.NICs[1].MAC))
			},
			want: []string{"False BootScriptDiffers"},
			mend: func(r *rig, _ *infrav1.OpenCHAMIMachine) {
				entries := r.site.BootEntries()
				debug := entries[slices.IndexFunc(entries, func(e sim.BootEntry) bool { return e.Name == "debug" })]
				r.site.admin(http.MethodDelete, sim.BootServicePath+"/bootconfigurations/"+debug.UID, "")
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes := busyNodes(1)
			nodes[0].Role = cmp.Or(tc.role, nodes[0].Role)
			r := startRig(t, newSite(t, sim.BootService, nodes))
			if tc.set != nil {
				tc.set(r)
			}
			m := r.addMachine("a", tc.machine...)
			r.await(m, tc.want...)
			r.awaitPolls(2)
			r.site.expectSwitched(firstNode.Xname)
			tc.mend(r, m)
			r.await(m, "True NodeStarted")
			r.Expect(r.site.Host(firstNode.Xname).Boot.Script).To(ContainSubstring(talosKernel))
		})
	}
}

func TestADuplicateEntryIsNamedAndRemovedBeforeAReboot(t *testing.T) {
	t.Parallel()
	// With no retry in sight, each pass leaves its condition until the test asks for the next.
	r := startRig(t, newSite(t, sim.BootService, busyNodes(1)), func(r *rig) { r.timing.FirstRetry, r.timing.SlowestRetry = never, never })
	r.Expect(r.site.LoseReplies(createEntry, 1)).To(Succeed())
	m := r.addMachine("a")
	r.await(m, "False ServiceUnavailable", "boot entry")

	// A gateway that got no reply either has sent the request again.
	entry := r.site.entriesOf(firstNode.Xname)[0]
	again, err := json.Marshal(map[string]any{"metadata": map[string]any{"name": entry.Name, "labels": entry.Labels}, "spec": entry})
	r.Expect(err).NotTo(HaveOccurred())
	r.site.admin(http.MethodPost, sim.BootServicePath+"/bootconfigurations", string(again))
	r.patch(m, `{"spec":{"wipe":"Required"}}`)
	r.await(m, "False DuplicateBootEntry", "2 boot entries")
	r.Expect(r.site.entriesOf(firstNode.Xname)).To(HaveLen(1))
	r.site.expectSwitched(firstNode.Xname)

	r.patch(m, `{"spec":{"wipe":null}}`)
	r.await(m, "True NodeStarted")
}

func TestAnExpiredTokenIsAWaitThatHeals(t *testing.T) {
	r := newRig(t, 2)
	running := r.joinedMachine("running")
	r.setSecret("token", "token", r.site.NewToken(-time.Minute))
	r.await(running, "Unknown AuthenticationFailed", "expired")
	m := r.addMachine("a")
	r.await(m, "False AuthenticationFailed")
	r.setSecret("token", "token", r.site.NewToken(time.Hour))
	r.await(m, "True NodeStarted")
	r.await(running, "True NodeJoined")
	r.site.expectSwitched(nodeOf(running), sim.PoweredOn)
}

func TestAnUnreachableBMCIsAWaitThatHeals(t *testing.T) {
	t.Parallel()
	for _, method := range []infrav1.PowerMethod{infrav1.PowerRedfish, infrav1.PowerControl} {
		t.Run(string(method), func(t *testing.T) {
			r := newRig(t, 1, poweredBy(method))
			r.site.SetBMCUnreachable(firstNode.Xname, true)
			m := r.addMachine("a")
			r.await(m, "False PowerFailed", firstNode.Xname)
			r.site.SetBMCUnreachable(firstNode.Xname, false)
			r.await(m, "True NodeStarted")
			// Every rig ends by searching its log for the BMC's password.
			r.Expect(r.logged()).To(ContainSubstring("Turning the node on"))
		})
	}
}

func TestAnEmptyPoolIsAWaitThatHeals(t *testing.T) {
	r := newRig(t, 1)
	r.site.SetEnabled(firstNode.Xname, false)
	r.await(r.infra, "True ")
	r.awaitPolls(2)
	m := r.addMachine("a")
	r.await(m, "False NoFreeNode", "disabled: "+firstNode.Xname)
	r.site.AddNodes(sim.Inventory(2)[1])
	r.await(m, "True NodeStarted")
	r.Expect(r.site.Events(firstNode.Xname)).To(BeEmpty())
}

// A machine's life is run once to learn its writes. Then the reply to each in turn is lost.
func TestALostReplyAtAnyWriteChangesNothing(t *testing.T) {
	t.Parallel()
	for _, stack := range []sim.Stack{sim.BootService, sim.BSS} {
		t.Run(string(stack), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, stack, busyNodes(1))
			method := map[sim.Stack]infrav1.PowerMethod{sim.BootService: infrav1.PowerRedfish, sim.BSS: infrav1.PowerControl}[stack]
			before, r := s.Dump(), startRig(t, s, poweredBy(method))
			r.await(r.infra, "True ")
			live := func(lost int32) (writes int32) {
				var seen atomic.Int32
				s.SetPower(firstNode.Xname, true)
				earlier := len(s.switched(firstNode.Xname))
				s.Before(func(method string, _ *http.Request) {
					if (sim.Calls{method: 1}).Writes() == 1 && seen.Add(1) == lost {
						r.Expect(s.LoseReplies(method, 1)).To(Succeed())
					}
				})
				r.remove(r.joinedMachine(fmt.Sprint("m", lost)))
				r.Expect(s.RepliesToLose()).To(BeZero())
				r.Expect(s.switched(firstNode.Xname)[earlier:]).To(HaveExactElements(sim.PoweredOff, sim.PoweredOn, sim.PoweredOff), "write %d", lost)
				r.Expect(s.Host(firstNode.Xname).Boot.Script).To(ContainSubstring(talosKernel), "write %d", lost)
				r.Expect(s.Dump()).To(Equal(before), "write %d", lost)
				return seen.Load()
			}
			writes := live(0)
			r.Expect(writes).To(BeNumerically(">=", 7))
			for lost := range writes {
				live(lost + 1)
			}
		})
	}
}

func TestACrashWhileTheNodeIsTurnedOnRepeatsNoReset(t *testing.T) {
	r := newRig(t, 1)
	arrived, proceed := r.site.holdAt(resetSystem)
	m := r.addMachine("a")
	r.Eventually(arrived.Load).Should(BeEquivalentTo(1))
	r.stop()
	proceed()
	r.start()
	r.await(m, "True NodeStarted")
	r.site.expectSwitched(firstNode.Xname, sim.PoweredOn)
}
