package opennebula

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

const fromPool = "networks: [{name: public}, {name: private, addressesFromPools: [{apiGroup: ipam.example.com, kind: Pool, name: nodes}]}]"

// awaitClaim returns the claim of the machine's second NIC, once it is for the pool.
func (r *rig) awaitClaim(m *infrav1.OpenNebulaMachine, pool string) *ipamv1.IPAddressClaim {
	r.t.Helper()
	r.await(m, "False WaitingForAddress", "from Pool "+pool, "IPAM provider runs")
	claim := &ipamv1.IPAddressClaim{ObjectMeta: r.meta(m.Name + "-nic1")}
	r.Expect(r.refresh(claim)).To(Succeed())
	r.Expect(claim.Spec.PoolRef.Name).To(Equal(pool))
	return claim
}

// answer plays the IPAM provider.
func (r *rig) answer(claim *ipamv1.IPAddressClaim, address string) {
	r.t.Helper()
	r.create(&ipamv1.IPAddress{ObjectMeta: r.meta(claim.Name), Spec: ipamv1.IPAddressSpec{
		ClaimRef: ipamv1.IPAddressClaimReference{Name: claim.Name}, PoolRef: claim.Spec.PoolRef, Address: address, Prefix: new(int32(20)), Gateway: "10.20.0.1",
	}})
	claim.Status.AddressRef.Name = claim.Name
	r.Expect(env.Client.Status().Update(r.t.Context(), claim)).To(Succeed())
}

func TestAddressFromAPoolOutlivesTheVM(t *testing.T) {
	r := newRig(t)
	m := r.addMachine("worker", r.withSpec(fromPool))
	claim := r.awaitClaim(m, "nodes")
	r.Expect(metav1.GetControllerOf(claim)).To(And(HaveField("UID", m.UID), HaveField("BlockOwnerDeletion", HaveValue(BeTrue()))))
	r.Expect([]string{claim.Spec.ClusterName, claim.Labels[clusterv1.ClusterNameLabel]}).To(HaveEach("prod"))

	claim.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: "False", Reason: "PoolExhausted", Message: "all taken", LastTransitionTime: metav1.Now()}}
	r.Expect(env.Client.Status().Update(t.Context(), claim)).To(Succeed())
	r.await(m, "PoolExhausted: all taken")
	r.Expect(r.cloud.CreatedVMs()).To(BeZero())

	r.answer(claim, "10.20.0.77")
	r.patch(claim, `{"metadata":{"finalizers":["`+infrav1.OpenNebulaMachineFinalizer+`","example.com/ipam"]}}`)
	r.awaitReady(m)
	r.Expect(r.cloud.VMs()[0].Template.Vector("CONTEXT")).To(holding("ETH1_IP", "10.20.0.77", "ETH1_MASK", "255.255.240.0", "ETH1_GATEWAY", "10.20.0.1"))

	r.cloud.Stall(sim.StepEpilog, true)
	r.delete(m)
	r.await(m, "is EPILOG")
	r.Expect(r.refresh(claim)).To(Succeed())
	r.Expect(claim.DeletionTimestamp).To(BeNil())

	r.cloud.Stall(sim.StepEpilog, false)
	r.await(m, "False ReleasingAddress", claim.Name)
	r.expectEmptyCloud()
	r.Expect(r.refresh(claim)).To(Succeed())
	r.Expect(claim.Finalizers).To(ConsistOf("example.com/ipam"))
	r.patch(claim, `{"metadata":{"finalizers":null}}`)
	r.awaitRemoval(claim, m)
}

func TestClaimsFollowEditsAndSpareOthers(t *testing.T) {
	r := newRig(t)
	foreign := &ipamv1.IPAddressClaim{ObjectMeta: r.meta("worker-nic1")}
	foreign.Spec.PoolRef = ipamv1.IPPoolReference{APIGroup: "ipam.example.com", Kind: "Pool", Name: "nodes"}
	r.create(foreign)
	m := r.addMachine("worker", r.withSpec(fromPool))
	r.await(m, "False WaitingForAddress", "is in the way")
	r.delete(foreign)
	r.awaitClaim(m, "nodes")

	r.patch(m, `{"spec":{"networks":[{"id":0},{"id":1,"addressesFromPools":[{"apiGroup":"ipam.example.com","kind":"Pool","name":"other"}]}]}}`)
	claim := r.awaitClaim(m, "other")
	r.answer(claim, "192.0.2.1")
	r.await(m, "False NoFreeLease", "an address from a pool must lie in its ranges")
	r.delete(m)
	r.awaitRemoval(m, claim)
}

func TestClaimIsFoundAfterAMove(t *testing.T) {
	r := newRig(t)
	m := r.addMachine("worker", r.withSpec(fromPool))
	claim := r.awaitClaim(m, "nodes")
	r.answer(claim, "10.20.0.77")
	r.awaitReady(m)
	moved := &infrav1.OpenNebulaMachine{Spec: *m.Spec.DeepCopy(), ObjectMeta: r.meta("worker")}
	moved.Annotations, moved.OwnerReferences, moved.Finalizers = m.DeepCopy().Annotations, m.DeepCopy().OwnerReferences, m.DeepCopy().Finalizers
	r.patch(m, `{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`)
	r.delete(m)
	r.awaitPolls(3)
	r.patch(m, `{"metadata":{"finalizers":null}}`)
	r.awaitRemoval(m)

	r.create(moved)
	r.awaitReady(moved)
	r.Expect(r.refresh(claim)).To(Succeed())
	r.delete(moved)
	r.awaitRemoval(moved, claim)
	r.expectEmptyCloud()
}

func TestVMThatStaysKeepsItsAddress(t *testing.T) {
	r := newRig(t)
	m := r.addMachine("worker", r.withSpec(fromPool))
	claim := r.awaitClaim(m, "nodes")
	r.answer(claim, "10.20.0.77")
	r.awaitReady(m)
	r.byHand("one.vm.update", *recordedID(m), `LABELS="`+ownership.Mark(m, "someone-else")+`"`, 1)
	r.delete(m)
	r.awaitRemoval(m)
	left := &ipamv1.IPAddressClaim{ObjectMeta: r.meta(claim.Name)}
	r.Expect(r.refresh(left)).To(Succeed())
	r.Expect(left.ObjectMeta).To(And(HaveField("OwnerReferences", BeEmpty()), HaveField("Finalizers", BeEmpty()), HaveField("DeletionTimestamp", BeNil())))
	r.Expect(r.cloud.VMs()).To(HaveExactElements(HaveField("State", "RUNNING")))
}

// withoutIPAM is an API server that lacks the IPAM kinds.
type withoutIPAM struct{ client.Client }

func (withoutIPAM) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return &meta.NoKindMatchError{}
}

func (withoutIPAM) Create(context.Context, client.Object, ...client.CreateOption) error {
	return &meta.NoKindMatchError{}
}

func TestOnlyPoolsNeedTheIPAMKinds(t *testing.T) {
	g, m := NewWithT(t), &infrav1.OpenNebulaMachine{}
	r := &machineReconciler{client: withoutIPAM{}, live: withoutIPAM{}}
	g.Expect(r.claimAddresses(t.Context(), m, "prod")).To(BeEmpty())
	m.Spec.Networks = []infrav1.OpenNebulaNetworkInterface{{AddressesFromPools: make([]infrav1.AddressPoolReference, 1)}}
	_, err := r.claimAddresses(t.Context(), m, "prod")
	g.Expect(err).To(MatchError(ContainSubstring("does not serve")))
	g.Expect(r.releaseAddresses(t.Context(), m, false)).To(Succeed())
}

func TestLeaseFields(t *testing.T) {
	for _, tc := range []struct {
		address, gateway string
		prefix           int32
		want             string
	}{
		{"10.0.0.5", "", 24, "<IP>10.0.0.5</IP><NETWORK_MASK>255.255.255.0</NETWORK_MASK>"},
		{"fd00:0::5", "fd00::1", 64, "<IP6>fd00::5</IP6><PREFIX_LENGTH>64</PREFIX_LENGTH><GATEWAY6>fd00::1</GATEWAY6>"},
		{"10.0.0.5", "", 33, ""},
		{"10.0.0.5", "fd00::1", 24, ""},
		{"fd00::5", "fe80::1%$NAME", 64, ""},
		{"host", "", 0, ""},
	} {
		fields, err := leaseFields(&ipamv1.IPAddress{Spec: ipamv1.IPAddressSpec{Address: tc.address, Gateway: tc.gateway, Prefix: &tc.prefix}})
		if got, _ := fields.XML(); got != "<TEMPLATE>"+tc.want+"</TEMPLATE>" || (err == nil) != (tc.want != "") {
			t.Errorf("%+v: got %s, %v", tc, got, err)
		}
	}
}

func TestClaimGetsItsFinalizerAndOwnerBack(t *testing.T) {
	r := newRig(t)
	m := r.addMachine("worker", r.withSpec(fromPool))
	claim := r.awaitClaim(m, "nodes")
	r.answer(claim, "10.20.0.77")
	r.awaitReady(m)
	for _, field := range []string{"ownerReferences", "finalizers"} {
		r.patch(claim, `{"metadata":{"`+field+`":null}}`)
		r.Eventually(func() (metav1.ObjectMeta, error) {
			seen := &ipamv1.IPAddressClaim{ObjectMeta: r.meta(claim.Name)}
			err := r.refresh(seen)
			return seen.ObjectMeta, err
		}).Should(And(HaveField("Finalizers", ConsistOf(infrav1.OpenNebulaMachineFinalizer)), HaveField("OwnerReferences", ConsistOf(controllerRefTo(m)))))
	}
}
