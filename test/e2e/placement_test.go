package e2e_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/cluster-api/util"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("Placement and autoscaling", func() {
	It("rolls three members on three hosts, and lets the autoscaler's account grow a pool from zero", func(ctx SpecContext) {
		size := framework.Size{ControlPlane: 3}
		cluster := box.NewCluster(ctx, "placed", size)
		cluster.RenderFlavor(ctx, "autoscaler", size)
		infra := cluster.Manifest.OfKind("OpenNebulaCluster")[0].Object
		Expect(unstructured.SetNestedField(infra, int64(3), "spec", "controlPlaneAntiAffinity", "hosts")).To(Succeed())
		Expect(unstructured.SetNestedSlice(infra, []any{
			map[string]any{"name": "a", "hosts": []any{"host0"}},
			map[string]any{"name": "b", "clusterID": int64(100)},
			map[string]any{"name": "c", "requirements": `RACK = "c"`},
		}, "spec", "failureDomains")).To(Succeed())
		cluster.Apply(ctx)
		cluster.WaitJoined(ctx, size)

		members := func(ctx context.Context) (names []string) {
			for _, machine := range cluster.Machines(ctx) {
				if util.IsControlPlaneMachine(&machine) {
					names = append(names, machine.Name)
				}
			}
			return names
		}
		expectSpread := func() {
			GinkgoHelper()
			var places []string
			for _, machine := range cluster.Machines(ctx) {
				if util.IsControlPlaneMachine(&machine) {
					places = append(places, machine.Spec.FailureDomain+" "+box.VMOf(ctx, &machine).Host)
				}
			}
			Expect(places).To(ConsistOf("a host0", "b host1", "c host2"))
			Expect(box.Status(ctx).VMGroups).To(ConsistOf(HaveField("VMs", HaveLen(3))))
		}
		expectSpread()
		old := members(ctx)
		cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) { spec.Rollout.After = metav1.NewTime(time.Now()) })

		By("doing what the autoscaler does, with its rights")
		_, err := box.Kubectl(ctx, "", "apply", "--namespace", cluster.Namespace, "--filename", "../../examples/autoscaler/rbac.yaml")
		Expect(err).NotTo(HaveOccurred())
		asAutoscaler := func(args ...string) (string, error) {
			account := fmt.Sprintf("--as=system:serviceaccount:%s:cluster-autoscaler", cluster.Namespace)
			return box.Kubectl(ctx, "", append(args, "--namespace", cluster.Namespace, account)...)
		}
		pool := cluster.Deployment().Name
		Expect(asAutoscaler("get", "opennebulamachinetemplate", pool, "--output=jsonpath={.status.capacity.cpu} {.status.capacity.memory} {.status.nodeInfo.architecture}")).
			To(Equal("2 4Gi amd64"))
		Expect(asAutoscaler("scale", "machinedeployment", pool, "--current-replicas=0", "--replicas=1")).To(ContainSubstring("scaled"))
		cluster.Apply(ctx)

		By("waiting for the rollout")
		for left := len(old) - 1; left >= 0; left-- {
			Eventually(ctx, func(ctx context.Context) int {
				return len(sets.New(members(ctx)...).Intersection(sets.New(old...)))
			}).Should(BeNumerically("<=", left))
		}
		cluster.WaitAvailable(ctx, framework.Size{ControlPlane: 3, Workers: 1})
		expectSpread()

		cluster.Delete(ctx)
		Expect(box.Status(ctx)).To(And(HaveField("VMs", BeEmpty()), HaveField("VMGroups", BeEmpty())))
	})
})
