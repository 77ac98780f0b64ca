package opennebula

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/ownership"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func TestAdoption(t *testing.T) {
	r := newRig(t)
	original, id := r.runningMachine("original")
	found := infrav1.VMAdoption{UUID: uuidOf(original), Mark: shared.Mark(markOf(original))}
	r.byHand("one.vm.update", id, fmt.Sprintf(`LABELS="shop,%s"`, found.Mark), 1)
	labels := func() string {
		vm, _ := r.cloud.VM(id)
		r.Expect(vm.State).To(Equal("RUNNING"))
		return vm.UserTemplate.Get("LABELS")
	}
	request := func(name string, adoption infrav1.VMAdoption, hooked bool) *infrav1.OpenNebulaMachine {
		return r.addMachine(name, func(m *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) {
			m.Spec.Adopt, m.Spec.ProviderID, m.Spec.ConnectionRef = &adoption, original.Spec.ProviderID, original.Spec.ConnectionRef
			if hooked {
				machine.Annotations = map[string]string{controlplanev1.MemberHook: adoption.UUID}
			}
		})
	}
	expectNoEffect := func(m *infrav1.OpenNebulaMachine, words ...string) {
		t.Helper()
		before := labels()
		r.await(m, words...)
		r.Expect(m.Status.Identity.Disposable).To(BeFalse())
		r.delete(m)
		r.awaitRemoval(m)
		r.Expect(labels()).To(Equal(before))
	}

	expectNoEffect(request("early", found, false), "False AdoptionPending")
	expectNoEffect(request("mistaken", infrav1.VMAdoption{UUID: "10000000-0000-4000-8000-000000000001", Mark: found.Mark}, true), "False AdoptionRefused", "has the UUID")
	r.Expect(labels()).To(Equal("shop," + string(found.Mark)))

	heir := request("heir", found, true)
	r.awaitReady(heir)
	r.Expect(labels()).To(Equal("shop," + markOf(heir)))
	r.Expect(heir.Status.Identity).To(Equal(&infrav1.MachineIdentity{UUID: found.UUID, Disposable: true}))
	expectNoEffect(request("stale", found, true), "False AdoptionRefused", "another mark")

	r.patch(&clusterv1.Machine{ObjectMeta: r.meta("heir")}, `{"metadata":{"annotations":null}}`)
	r.delete(heir)
	r.awaitRemoval(heir)
	r.expectEmptyCloud()
	r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
}

func TestVMDeletedBeforeItsMarkIsDestroyed(t *testing.T) {
	r := newRig(t)
	id := r.byHand(allocate, "CPU=1 MEMORY=512 NIC=[NETWORK_ID=1]")
	vm, _ := r.cloud.VM(id)
	deleteAfterLeaving := func(name, uuid string) *infrav1.OpenNebulaMachine {
		m := r.addMachine(name, func(m *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) {
			m.Spec.Adopt, m.Spec.ProviderID, m.Spec.ConnectionRef = &infrav1.VMAdoption{UUID: uuid}, fmt.Sprint("one://", id), &shared.LocalReference{Name: "one"}
			machine.Finalizers = []string{"example.com/core"}
		})
		r.await(m, "False AdoptionPending")
		machine := &clusterv1.Machine{ObjectMeta: r.meta(name)}
		r.delete(machine)
		r.patch(machine, `{"metadata":{"annotations":{"`+controlplanev1.LeftAnnotation+`":"`+uuid+`"}}}`)
		r.delete(m)
		return m
	}
	r.awaitRemoval(deleteAfterLeaving("mistaken", "10000000-0000-4000-8000-000000000001"))
	r.Expect(r.cloud.tap.Counts().Writes()).To(BeEmpty())

	r.Eventually(r.cloud.VMs).Should(HaveExactElements(HaveField("State", "RUNNING")))
	r.cloud.Stall(sim.StepEpilog, true)
	m := deleteAfterLeaving("heir", vm.UUID)
	r.await(m, "is EPILOG")
	r.Expect(m.Status.Identity.Disposable).To(BeTrue())
	r.cloud.Stall(sim.StepEpilog, false)
	r.awaitRemoval(m)
	r.expectEmptyCloud()
}

func TestVMOfAHookedMachineIsDestroyedThoughItHadNoMarkYet(t *testing.T) {
	r := newRig(t)
	id := r.byHand(allocate, "CPU=1 MEMORY=512 NIC=[NETWORK_ID=1]")
	vm, _ := r.cloud.VM(id)
	m := r.addMachine("heir", func(m *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) {
		m.Spec.Adopt, m.Spec.ProviderID, m.Spec.ConnectionRef = &infrav1.VMAdoption{UUID: vm.UUID}, fmt.Sprint("one://", id), &shared.LocalReference{Name: "one"}
		m.Annotations, m.Finalizers = map[string]string{clusterv1.PausedAnnotation: ""}, []string{infrav1.OpenNebulaMachineFinalizer}
		m.Spec.OwnerID = ownership.NewID()
		machine.Annotations = map[string]string{controlplanev1.MemberHook: vm.UUID}
	})
	r.delete(m)
	r.patch(m, `{"metadata":{"annotations":null}}`)
	r.await(m, "stays until Machine heir")
	r.Eventually(func() string { vm, _ := r.cloud.VM(id); return vm.UserTemplate.Get("LABELS") }).Should(Equal(markOf(m)))

	r.patch(&clusterv1.Machine{ObjectMeta: r.meta("heir")}, `{"metadata":{"annotations":null}}`)
	r.awaitRemoval(m)
	r.expectEmptyCloud()
}

func TestMayDestroyAdopted(t *testing.T) {
	type scene struct {
		owners
		controlPlane *controlplanev1.OmniControlPlane
	}
	inEtcd := func(s *scene) { s.machine.Labels = map[string]string{clusterv1.MachineControlPlaneLabel: ""} }
	annotate := func(key string) func(*scene) {
		return func(s *scene) { s.machine.Annotations = map[string]string{key: "uuid"} }
	}
	for why, tc := range map[string]struct {
		changes []func(*scene)
		want    bool
	}{
		"a worker after the takeover": {nil, true},
		"before the takeover":         {[]func(*scene){func(s *scene) { s.controlPlane.Annotations = nil }}, false},
		"no control plane":            {[]func(*scene){func(s *scene) { s.controlPlane = nil }}, false},
		"no member":                   {[]func(*scene){func(s *scene) { s.machine.Name = "stranger" }}, false},
		"another machine":             {[]func(*scene){func(s *scene) { s.controlPlane.Spec.Adopt.Members[0].ID = "other" }}, false},
		"the Machine stays":           {[]func(*scene){func(s *scene) { s.machine.DeletionTimestamp = nil }}, false},
		"still hooked":                {[]func(*scene){annotate(controlplanev1.MemberHook)}, false},
		"in etcd":                     {[]func(*scene){inEtcd}, false},
		"has left etcd":               {[]func(*scene){inEtcd, annotate(controlplanev1.LeftAnnotation)}, true},
		"etcd goes too":               {[]func(*scene){inEtcd, func(s *scene) { s.cluster.DeletionTimestamp = new(metav1.Now()) }}, true},
		"since taken by someone else": {[]func(*scene){func(s *scene) {
			s.controlPlane.Status.Conditions = []metav1.Condition{{Type: controlplanev1.AdoptedCondition, Reason: shared.AdoptionRefusedReason}}
		}}, false},
	} {
		s := scene{owners{&clusterv1.Cluster{}, &clusterv1.Machine{}}, &controlplanev1.OmniControlPlane{}}
		s.machine.Name, s.machine.DeletionTimestamp = "worker", new(metav1.Now())
		s.controlPlane.Annotations = map[string]string{controlplanev1.ClusterUUIDAnnotation: "cluster"}
		s.controlPlane.Spec.Adopt = &controlplanev1.Adoption{ClusterUUID: "cluster", Members: []controlplanev1.AdoptedMember{{Machine: "worker", ID: "uuid"}}}
		for _, change := range tc.changes {
			change(&s)
		}
		if got := mayDestroyAdopted("uuid", s.owners, s.controlPlane); got != tc.want {
			t.Errorf("%s: got %t", why, got)
		}
	}
}
