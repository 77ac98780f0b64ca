package omni

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

var inRackA = infrav1.OmniMachineSpec{OmniMachineSettings: infrav1.OmniMachineSettings{Selector: "rack = a"}}

// It changes the API server for all tests, so it is not parallel.
func TestMachinesAreServedOnceTheControlPlaneKindsAppear(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	crd, key := &apiextensionsv1.CustomResourceDefinition{}, client.ObjectKey{Name: "omniconnections." + controlplanev1.GroupVersion.Group}
	g.Expect(env.Client.Get(ctx, key, crd)).To(Succeed())
	g.Expect(env.Client.Delete(ctx, crd)).To(Succeed())
	g.Eventually(func() bool { return apierrors.IsNotFound(env.Client.Get(ctx, key, crd.DeepCopy())) }, "90s", "100ms").Should(BeTrue())

	r := startRig(t)
	infra := &infrav1.OmniCluster{ObjectMeta: r.meta("prod")}
	r.create(infra)
	_, m := r.addMachine("one", inRackA)
	r.Eventually(r.reason).WithArguments(infra).Should(Equal(clusterv1.ReadyReason))
	r.Expect(r.reason(m)).To(BeEmpty())

	r.create(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}, Spec: crd.Spec})
	r.await(m, infrav1.WaitingForControlPlaneReason)
}

func TestAHostIsReservedOnceAndFreedOnlyAfterItsWipe(t *testing.T) {
	t.Parallel()
	r, ctx := startRig(t), t.Context()
	r.connect(idA, idB)
	r.omni.LoseReplies("Update", 1)
	machine, m := r.addMachine("one", inRackA)
	r.await(m, infrav1.HostReservedReason)
	id, unmarked := m.Spec.ReservedID, map[string]string{"rack": "a"}
	r.Expect([]map[string]string{r.labelsOf(idA), r.labelsOf(idB)}).To(ConsistOf(unmarked, map[string]string{"rack": "a", omnitemplate.OwnerLabel: markOf(m)}))
	r.Expect(m.Status.Identity).To(Equal(&infrav1.MachineIdentity{UUID: id}))
	r.Expect(m.Spec.ProviderID).To(BeEmpty())

	node := r.join(id, "one")
	r.await(m, infrav1.HostJoinedReason)
	r.Expect(m.Spec.ProviderID).To(Equal("omni://" + id))

	_, copied := r.addMachine("copy", m.Spec)
	r.await(copied, infrav1.HostLostReason)
	r.Expect(copied.Status.Identity).To(BeNil())
	r.must(env.Client.Delete(ctx, &clusterv1.Machine{ObjectMeta: r.meta("copy")})) // It would take the freed host.
	r.await(copied, infrav1.WaitingForOwnerReason)

	r.must(env.Client.Delete(ctx, machine))
	r.must(env.Client.Delete(ctx, m))
	r.await(m, infrav1.HostInUseReason)
	r.edit(r.cluster, func() { r.cluster.Spec.Paused = new(true) })
	r.Eventually(func() *infrav1.OmniMachine { r.reason(m); return m }).Should(
		HaveField("Status.Conditions", ContainElement(HaveField("Reason", clusterv1.PausedReason))))
	r.must(r.omni.Remove(ctx, node.Metadata()))
	r.Consistently(r.labelsOf).WithArguments(id).Should(HaveKeyWithValue(omnitemplate.OwnerLabel, markOf(m)))

	r.edit(r.cluster, func() { r.cluster.Spec.Paused = new(false) })
	r.await(m, "gone")
	r.Expect(r.labelsOf(id)).To(Equal(unmarked))
}

func TestAMemberIsAdoptedOnceAndOrphanedUntouched(t *testing.T) {
	t.Parallel()
	r, ctx := startRig(t), t.Context()
	r.connect(idA)
	r.join(idA, "")
	r.must(r.omni.LabelMachine(ctx, idA, map[string]string{omnitemplate.OwnerLabel: "omnebula/v1/of-a-lost-management-cluster"}))
	spec := infrav1.OmniMachineSpec{OmniMachineSettings: infrav1.OmniMachineSettings{MachineID: strings.ToUpper(idA)}, ProviderID: "metal://7"}
	_, m := r.addMachine("one", spec)
	r.await(m, infrav1.HostJoinedReason)
	r.Expect(m.Spec).To(And(HaveField("ProviderID", "metal://7"), HaveField("ReservedID", idA)))

	_, second := r.addMachine("two", spec)
	r.await(second, infrav1.NoFreeHostReason)
	r.Expect(second.Status.Conditions).To(ContainElement(HaveField("Message", ContainSubstring("reserved for "+r.namespace+"/one"))))

	r.must(env.Client.Delete(ctx, r.cluster))
	r.edit(r.controlPlane, func() { r.controlPlane.Spec.DeletePolicy.Orphan = true })
	r.must(env.Client.Delete(ctx, m))
	r.await(m, "gone")
	r.Expect(r.labelsOf(idA)).To(HaveKeyWithValue(omnitemplate.OwnerLabel, markOf(m)))
}

func TestAPoolThatCannotBeUsedSaysWhyAndHeals(t *testing.T) {
	t.Parallel()
	r, ctx := startRig(t), t.Context()
	r.connect(idA, idB)
	vm := &infrav1.OpenNebulaMachine{ObjectMeta: r.meta("vm")}
	vm.Spec.Template = &infrav1.OpenNebulaReference{Name: "talos"}
	r.create(vm)
	vm.Status.Identity = &infrav1.MachineIdentity{UUID: idB}
	r.must(env.Client.Status().Update(ctx, vm))

	r.must(r.omni.SetClass(ctx, "big", nil, "kubevirt"))
	spec := infrav1.OmniMachineSpec{OmniMachineSettings: infrav1.OmniMachineSettings{MachineClass: "big"}}
	_, first := r.addMachine("one", spec)
	r.await(first, infrav1.InvalidPoolReason)
	r.must(r.omni.SetClass(ctx, "big", []string{"rack = a"}, ""))
	r.await(first, infrav1.HostReservedReason)
	r.Expect(first.Spec.ReservedID).To(Equal(idA))

	_, second := r.addMachine("two", spec)
	r.await(second, infrav1.NoFreeHostReason)
	r.Consistently(r.labelsOf).WithArguments(idB).ShouldNot(HaveKey(omnitemplate.OwnerLabel), "a VM of this provider's was taken")
}

func TestAHostIsNotTakenWhileItsLastMachineCouldDeleteItsNode(t *testing.T) {
	t.Parallel()
	r := startRig(t)
	r.connect(idA)
	old := &clusterv1.Machine{ObjectMeta: r.meta("old")}
	old.Finalizers, old.Spec.ClusterName, old.Spec.ProviderID = []string{clusterv1.MachineFinalizer}, "prod", "omni://"+idA
	old.Spec.Bootstrap.DataSecretName, old.Spec.InfrastructureRef = new("none"), refTo(infrav1.GroupVersion.Group, infrav1.OmniMachineKind, "old")
	r.create(old)
	r.must(env.Client.Delete(t.Context(), old))
	_, m := r.addMachine("new", inRackA)
	r.Eventually(func() []metav1.Condition { r.reason(m); return m.Status.Conditions }).Should(
		ContainElement(HaveField("Message", ContainSubstring("until Machine old is gone"))))
	r.edit(old, func() { old.Finalizers = nil })
	r.await(m, infrav1.HostReservedReason)
}

func TestNoHostIsReservedThroughAnotherConnectionThanTheClusters(t *testing.T) {
	t.Parallel()
	r, spec := startRig(t), inRackA
	r.connect(idA)
	spec.ConnectionRef = &shared.LocalReference{Name: "another"}
	_, m := r.addMachine("one", spec)
	r.await(m, infrav1.ConnectionMismatchReason)
	r.Expect(m.Finalizers).To(BeEmpty())
	r.Expect(r.labelsOf(idA)).NotTo(HaveKey(omnitemplate.OwnerLabel))
}
