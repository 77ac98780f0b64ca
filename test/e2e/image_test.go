package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("The template's image", func() {
	It("is imported with its extensions, and goes with a namespace that is deleted whole", func(ctx SpecContext) {
		size := framework.Size{ControlPlane: 1}
		// No other spec has these extensions, so none shares the image.
		cluster := box.NewCluster(ctx, "image", size, "TALOS_EXTENSIONS=siderolabs/qemu-guest-agent,siderolabs/iscsi-tools")
		cluster.Apply(ctx)
		cluster.WaitAvailable(ctx, size)
		var images infrav1.OpenNebulaImageList
		Expect(box.Client.List(ctx, &images, client.InNamespace(cluster.Namespace))).To(Succeed())
		Expect(images.Items).To(HaveLen(1))
		name := images.Items[0].Status.ImageName
		Expect(box.Status(ctx).Images).To(ContainElement(And(HaveField("Name", name), HaveField("VMs", box.Holdings(ctx).VMs))))

		_, err := box.Kubectl(ctx, "", "delete", "namespace", cluster.Namespace, "--timeout="+framework.Patience.String())
		Expect(err).NotTo(HaveOccurred())
		Expect(box.Images(ctx)).NotTo(ContainElement(name))
		box.ExpectNothingLeft(ctx)
	})
})
