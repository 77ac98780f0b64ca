package e2e_test

import (
	"context"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("Repair of a cluster", Ordered, func() {
	size := framework.Size{ControlPlane: 3, Workers: 1}
	var cluster *framework.Cluster

	machines := func(ctx context.Context, controlPlane bool) (found []*clusterv1.Machine) {
		for _, machine := range cluster.Machines(ctx) {
			if util.IsControlPlaneMachine(&machine) == controlPlane {
				found = append(found, &machine)
			}
		}
		return found
	}
	change := func(ctx context.Context, vm sandbox.VM, action sandbox.VMAction) {
		box.Inject(ctx, sandbox.ChangeVM{VM: strconv.Itoa(vm.ID), Action: action})
	}

	BeforeAll(func(ctx SpecContext) { cluster = box.CreateCluster(ctx, "repair", size) })

	It("leaves no ghost of a Machine whose finalizers were stripped by hand", func(ctx SpecContext) {
		worker := machines(ctx, false)[0]
		vm := box.VMOf(ctx, worker)
		// Paused, core neither puts the finalizer back nor deletes anything in its usual order.
		box.Edit(ctx, worker, func() { metav1.SetMetaDataAnnotation(&worker.ObjectMeta, clusterv1.PausedAnnotation, "") })
		Eventually(ctx, box.Condition(worker, clusterv1.PausedCondition)).Should(framework.BeTrueCondition())
		Expect(box.Client.Delete(ctx, worker)).To(Succeed())
		box.Edit(ctx, worker, func() { worker.Finalizers = nil })

		Eventually(ctx, box.Holdings).Should(And(
			HaveField("VMs", Not(ContainElement(vm.ID))),
			HaveField("OmniLinks", Not(ContainElement(vm.UUID))),
			HaveField("OmniPatches", Not(ContainElement(ContainSubstring(vm.UUID)))),
		))
		cluster.WaitJoined(ctx, size)
	})

	It("finishes a member that has left etcd, and touches no other, though the controller is killed", func(ctx SpecContext) {
		members := machines(ctx, true)
		leaving := members[0]
		staying := []string{box.VMOf(ctx, members[1]).UUID, box.VMOf(ctx, members[2]).UUID}
		box.Inject(ctx, sandbox.StallStep{Step: "epilog"})
		Expect(box.Client.Delete(ctx, leaving)).To(Succeed())
		Eventually(ctx, cluster.InOmni).Should(HaveField("EtcdMembers", ConsistOf(staying)))

		box.Inject(ctx, sandbox.KillProvider{Provider: "control-plane"})
		Expect(box.Exists(ctx, leaving)).To(BeTrue())
		box.ClearFaults(ctx)
		cluster.WaitJoined(ctx, size)
		Expect(cluster.InOmni(ctx).EtcdMembers).To(ContainElements(staying))
	})

	It("replaces one of three control-plane VMs that is powered off", func(ctx SpecContext) {
		check := &clusterv1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "control-plane"}}
		check.Spec.ClusterName, check.Spec.Selector.MatchLabels = cluster.Name, map[string]string{clusterv1.MachineControlPlaneLabel: ""}
		check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: new(int32(1))},
		}
		Expect(box.Client.Create(ctx, check)).To(Succeed())
		off := machines(ctx, true)[0]
		change(ctx, box.VMOf(ctx, off), sandbox.PowerOffVM)

		Eventually(ctx, box.Exists).WithArguments(off).Should(BeFalse())
		cluster.WaitJoined(ctx, size)
		Expect(box.VMsNamed(ctx, off.Name)).To(BeEmpty())
		Expect(cluster.InOmni(ctx).History).To(And(HaveField("MaxChanging", 1), HaveField("QuorumLost", false)))
	})

	It("removes nothing when two are powered off, and says why", func(ctx SpecContext) {
		off, before := machines(ctx, true)[:2], box.Holdings(ctx)
		vms := []sandbox.VM{box.VMOf(ctx, off[0]), box.VMOf(ctx, off[1])}
		for _, vm := range vms {
			change(ctx, vm, sandbox.PowerOffVM)
		}
		box.Inject(ctx, sandbox.DisconnectAfter{Delay: 1})
		available := box.Condition(cluster.ControlPlane(), clusterv1.AvailableCondition)
		disconnected := framework.BeBlockedBy(clusterv1.NotAvailableReason, off[0].Name, off[1].Name, "not connected")
		Eventually(ctx, available).Should(disconnected)
		// Without quorum the health check cannot read Nodes, so the Machines are marked for it. That must come
		// first: some 40 s later core drops its connection to the cluster, and the health check stops.
		for _, machine := range off {
			box.Edit(ctx, machine, func() { metav1.SetMetaDataAnnotation(&machine.ObjectMeta, clusterv1.RemediateMachineAnnotation, "") })
		}
		for _, machine := range off {
			Eventually(ctx, box.Condition(machine, clusterv1.MachineInfrastructureReadyCondition)).ShouldNot(framework.BeTrueCondition())
		}
		Eventually(ctx, box.Condition(cluster.ControlPlane(), clusterv1.RemediatingCondition)).Should(HaveField("Message", ContainSubstring("without quorum")))
		Eventually(ctx, available).Should(disconnected)
		Consistently(ctx, cluster.Machines).Should(HaveEach(HaveField("DeletionTimestamp", BeNil())))
		Expect(box.Holdings(ctx)).To(Equal(before))
		Expect(cluster.InOmni(ctx).EtcdMembers).To(HaveLen(3))
	})

	It("can be deleted though it has no quorum", func(ctx SpecContext) {
		cluster.Delete(ctx)
		box.ExpectNothingLeft(ctx)
	})
})
