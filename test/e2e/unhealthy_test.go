package e2e_test

import (
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("A cluster with no CNI", func() {
	It("gets its kubeconfig, all three members and its workers, though no Node is Ready", func(ctx SpecContext) {
		size := framework.Size{ControlPlane: 3, Workers: 2}
		cluster := box.NewCluster(ctx, "no-cni", size)
		cluster.Manifest.EditControlPlane(func(spec *controlplanev1.OmniControlPlaneSpec) {
			spec.Patches = append(spec.Patches, inlinePatch("no-cni", `{"cluster": {"network": {"cni": {"name": "none"}}}}`))
		})
		cluster.Apply(ctx)

		cluster.WaitJoined(ctx, size)
		Eventually(ctx, box.Condition(cluster.Object(), clusterv1.ClusterControlPlaneInitializedCondition)).Should(framework.BeTrueCondition())
		notReady := And(HaveField("Type", corev1.NodeReady), HaveField("Status", corev1.ConditionFalse))
		Expect(cluster.Nodes(ctx)).To(HaveEach(HaveField("Status.Conditions", ContainElement(notReady))))
		Expect(cluster.InOmni(ctx).Ready).To(BeFalse())

		cluster.Delete(ctx)
		box.ExpectNothingLeft(ctx)
	})
})

var _ = Describe("A cluster with broken workers", func() {
	It("is deleted though one VM was destroyed behind our back and another hangs", func(ctx SpecContext) {
		cluster := box.CreateCluster(ctx, "broken", framework.Size{ControlPlane: 1, Workers: 2})
		var workers []sandbox.VM
		for _, machine := range cluster.Machines(ctx) {
			if !util.IsControlPlaneMachine(&machine) {
				workers = append(workers, box.VMOf(ctx, &machine))
			}
		}
		created := box.Status(ctx).VMsCreated

		box.Inject(ctx, sandbox.ChangeVM{VM: strconv.Itoa(workers[0].ID), Action: sandbox.DestroyVM})
		box.Inject(ctx, sandbox.HangGuest{VM: strconv.Itoa(workers[1].ID)})
		Expect(box.VMsNamed(ctx, workers[0].Name)).To(BeEmpty())
		Expect(box.VMsNamed(ctx, workers[1].Name)).To(ConsistOf(HaveField("State", "RUNNING")))

		cluster.Delete(ctx)
		box.ExpectNothingLeft(ctx)
		Expect(box.Status(ctx).VMsCreated).To(Equal(created))
	})
})
