package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("The router flavor", func() {
	It("becomes available behind its router, and leaves nothing when its namespace is deleted whole", func(ctx SpecContext) {
		size := framework.Size{ControlPlane: 1, Workers: 1}
		cluster := box.Cluster(box.NewNamespace(ctx, "routed"), "routed")
		cluster.RenderFlavor(ctx, "router", size)
		DeferCleanup(box.Delete, cluster.Manifest)
		cluster.Apply(ctx)
		cluster.WaitAvailable(ctx, size)

		object, controlPlane := cluster.Object(), cluster.ControlPlane()
		infra := &infrav1.OpenNebulaCluster{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: cluster.Name}}
		Expect([]bool{box.Exists(ctx, object), box.Exists(ctx, controlPlane), box.Exists(ctx, infra)}).To(HaveEach(BeTrue()))
		Expect(object.Spec.ControlPlaneEndpoint).To(Equal(controlPlane.Spec.ControlPlaneEndpoint), "the endpoint is Omni's proxy")
		Expect(box.Status(ctx).Routers).To(HaveExactElements(And(
			HaveField("VMs", HaveLen(1)), HaveField("IPs", HaveExactElements(infra.Status.Router.PublicIP, infra.Status.Router.PrivateIP)))))

		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.Namespace}}
		Expect(box.Client.Delete(ctx, namespace)).To(Succeed())
		Eventually(ctx, box.Exists).WithArguments(namespace).Should(BeFalse(), "the namespace still exists")
		box.ExpectNothingLeft(ctx)
	})
})
