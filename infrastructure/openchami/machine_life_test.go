package openchami

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func TestANodeIsProvisionedReleasedAndProvisionedAgain(t *testing.T) {
	t.Parallel()
	for _, stack := range []sim.Stack{sim.BootService, sim.BSS} {
		for _, method := range []infrav1.PowerMethod{infrav1.PowerRedfish, infrav1.PowerControl} {
			t.Run(string(stack)+" with "+string(method), func(t *testing.T) {
				t.Parallel()
				s := newSite(t, stack, busyNodes(8))
				before := s.Dump()
				r := startRig(t, s, poweredBy(method))

				m := r.startedMachine("a")
				xname := nodeOf(m)
				host := s.Host(xname)
				s.expectSwitched(xname, sim.PoweredOff, sim.PoweredOn)
				r.Expect(host.Boot.NetworkFirst).To(BeTrue())
				r.Expect(host.Boot.Script).To(And(ContainSubstring(talosKernel), ContainSubstring(joinToken)))
				r.Expect(m.Spec.ProviderID).To(Equal("openchami://" + xname + "/a"))
				r.Expect(m.Status.Initialization.Provisioned).To(HaveValue(BeTrue()))
				r.Expect(m.Status.Identity).To(Equal(&infrav1.MachineIdentity{MACAddresses: []string{host.NICs[0].MAC, host.NICs[1].MAC}, Leased: true}))

				r.join(m)
				r.Expect(m.Status.Addresses).To(ConsistOf(
					clusterv1.MachineAddress{Type: clusterv1.MachineHostName, Address: "nid-a"},
					clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: host.NICs[1].IP}))
				s.Reboot(xname, host.Boot.Count)
				r.Expect(s.Host(xname).Boot.NetworkFirst).To(Equal(method != infrav1.PowerRedfish))
				if stack == sim.BootService {
					r.Expect(s.Script(xname)).To(And(ContainSubstring(diskKernel), Not(ContainSubstring(joinToken))))
				} else {
					r.Expect(s.Script(xname)).To(ContainSubstring(talosKernel))
				}

				r.remove(m)
				r.Expect(s.Dump()).To(Equal(before))
				r.Expect(s.Host(xname).OverrideEnabled).To(Equal("Disabled"))
				s.expectSwitched(xname, sim.PoweredOff, sim.PoweredOn, sim.PoweredOff)

				r.Expect(nodeOf(r.startedMachine("replacement"))).To(Equal(xname))
				r.Expect(s.Host(xname).Boot.Script).To(ContainSubstring(talosKernel))
				for _, other := range s.Hosts() {
					if other.Xname != xname {
						r.Expect(s.Events(other.Xname)).To(BeEmpty())
					}
				}
			})
		}
	}
}

func TestANodeThatTriesItsDiskFirstIsSentToTheNetworkOnce(t *testing.T) {
	t.Parallel()
	nodes := sim.Inventory(1)
	nodes[0].DiskFirst = true
	r := startRig(t, newSite(t, sim.BootService, nodes))
	host := r.site.Host(nodeOf(r.startedMachine("a")))
	r.Expect(host.Boot.NetworkFirst).To(BeTrue())
	r.Expect(host.OverrideEnabled).To(Equal("Disabled"))
}

func TestAPersonSwitchesTheNode(t *testing.T) {
	r := newRig(t, 1, poweredBy(infrav1.PowerManual))
	m := r.addMachine("a")
	r.await(m, "False ManualPower", "boot it from the network")
	r.Expect(m.Status.Identity).NotTo(BeNil())
	r.site.SetPower(firstNode.Xname, true)
	r.Expect(r.site.Host(firstNode.Xname).Boot.Script).To(ContainSubstring(talosKernel))
	r.join(m)

	r.retire(m, infrav1.DisksWiped)
	r.await(m, "False ManualPower", "turn node "+firstNode.Xname+" off", infrav1.PoweredOffAnnotation)
	r.annotate(m, infrav1.PoweredOffAnnotation, firstNode.Xname)
	r.awaitRemoval(m)
	r.Expect(r.site.claims()).To(BeEmpty())
	r.site.expectSwitched(firstNode.Xname, sim.PoweredOn)
}

func TestTheSitesOwnEntryInBSSIsPutBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.BSS, sim.Inventory(1))
	s.admin(http.MethodPut, sim.BSSPath+"/bootparameters", `{"macs":["`+firstNode.NICs[1].MAC+`"],"kernel":"http://site.invalid/debug","params":"quiet"}`)
	before := s.Dump()
	r := startRig(t, s)
	m := r.joinedMachine("a")
	r.Expect(s.Script(firstNode.Xname)).To(ContainSubstring(talosKernel))
	r.remove(m)
	r.Expect(s.Dump()).To(Equal(before))
}

func TestMachinesKeepToTheirFailureDomain(t *testing.T) {
	r := newRig(t, 6, func(r *rig) {
		r.infra.Spec.FailureDomains = []infrav1.OpenCHAMIFailureDomain{
			{Name: "east", Cabinets: []string{"x1000"}}, {Name: "west", Cabinets: []string{"x1001"}, ControlPlane: new(false)},
		}
	})
	r.await(r.infra, "True ")
	r.Expect(r.infra.Status.FailureDomains).To(Equal([]clusterv1.FailureDomain{{Name: "east", ControlPlane: new(true)}, {Name: "west", ControlPlane: new(false)}}))
	in := func(domain string) machineOption {
		return func(_ *infrav1.OpenCHAMIMachine, machine *clusterv1.Machine) { machine.Spec.FailureDomain = domain }
	}
	for _, name := range []string{"a", "b", "c"} {
		m := r.startedMachine(name, in("west"))
		r.Expect(nodeOf(m)).To(HavePrefix("x1001c"))
		r.Expect(m.Status.FailureDomain).To(Equal("west"))
	}
	r.await(r.addMachine("d", in("west")), "False NoFreeNode", "failure domain west")
	r.await(r.addMachine("e", in("north")), "False UnknownFailureDomain")
	r.Expect(r.startedMachine("anywhere").Status.FailureDomain).To(Equal("east"))
}

func TestUnderAnotherKindOfClusterAMachineNamesItsConnection(t *testing.T) {
	r := newRig(t, 1, func(r *rig) { r.cluster.Spec.InfrastructureRef = refTo("OpenNebulaCluster", "prod") })
	m := r.addMachine("a")
	r.await(m, "False ConnectionNotFound", "set spec.connectionRef")
	r.patch(m, `{"spec":{"connectionRef":{"name":"site"}}}`)
	r.await(m, "True NodeStarted")
}

func TestAMoveRepeatsNoReset(t *testing.T) {
	r := newRig(t, 2)
	source := r.startedMachine("a")
	r.patch(r.cluster, `{"spec":{"paused":true}}`)
	r.awaitCondition(source, clusterv1.PausedCondition, "True")
	r.site.ResetCalls()

	moved := &infrav1.OpenCHAMIMachine{ObjectMeta: r.meta("a"), Spec: *source.Spec.DeepCopy()}
	moved.OwnerReferences = source.OwnerReferences
	// As if the source had stopped between turning the node on and storing that.
	moved.Spec.Allocation.Stage = infrav1.StageStarting
	r.annotate(source, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
	r.delete(source)
	r.awaitPolls(3)
	r.patch(source, `{"metadata":{"finalizers":null}}`)
	r.Expect(r.site.Calls().Writes()).To(BeZero())
	r.stop()

	r.create(moved)
	r.patch(r.cluster, `{"spec":{"paused":false}}`)
	r.start()
	r.await(moved, "True NodeStarted")
	r.Expect(moved.Status.Identity).To(Equal(source.Status.Identity))
	r.Expect(r.site.claims()).To(HaveLen(1))
	r.site.expectSwitched(nodeOf(moved), sim.PoweredOn)
}

func TestAPauseThatBeginsMidwayStopsTheReset(t *testing.T) {
	t.Parallel()
	r := startRig(t, newSite(t, sim.BootService, busyNodes(1)))
	arrived, proceed := r.site.holdAt(createEntry)
	m := r.addMachine("a")
	r.Eventually(arrived.Load).Should(BeEquivalentTo(1))
	r.patch(r.cluster, `{"spec":{"paused":true}}`)
	proceed()
	r.awaitCondition(m, clusterv1.PausedCondition, "True")
	r.site.expectSwitched(firstNode.Xname)
	r.patch(r.cluster, `{"spec":{"paused":false}}`)
	r.await(m, "True NodeStarted")
}
