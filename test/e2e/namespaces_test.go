package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("Two clusters named prod, on one OpenNebula user and one Omni", Ordered, func() {
	const twin = "twin"
	size := framework.Size{ControlPlane: 1, Workers: 1}
	var first, second *framework.Cluster
	var firstWorker, secondWorker *framework.Worker

	BeforeAll(func(ctx SpecContext) {
		first = box.NewCluster(ctx, "prod", framework.Size{ControlPlane: 1})
		second = box.NewCluster(ctx, "prod", framework.Size{ControlPlane: 1})
		first.Apply(ctx)
		second.Apply(ctx)
		firstWorker, secondWorker = first.AddWorker(ctx, twin), second.AddWorker(ctx, twin)
		first.WaitAvailable(ctx, size)
		second.WaitAvailable(ctx, size)
	})

	It("share nothing, though a Machine of each has the same name", func(ctx SpecContext) {
		Expect(box.VMsNamed(ctx, twin)).To(ConsistOf(box.VMOf(ctx, firstWorker.Machine), box.VMOf(ctx, secondWorker.Machine)))
		Expect(box.Holdings(ctx).OmniLinks).To(HaveLen(2 * size.Total()))

		one, other := first.InOmni(ctx), second.InOmni(ctx)
		Expect(one.UUID).NotTo(Equal(other.UUID))
		Expect(one.Sets).To(HaveEach(Not(BeElementOf(other.Sets))))
		Expect(first.OmniPatches(ctx)).To(HaveLen(len(second.OmniPatches(ctx))))

		for cluster, worker := range map[*framework.Cluster]*framework.Worker{first: firstWorker, second: secondWorker} {
			Expect(cluster.Nodes(ctx)).To(ContainElement(And(HaveField("Name", twin), HaveField("Spec.ProviderID", worker.Machine.Spec.ProviderID))))
		}
	})

	It("leave one whole when the other is deleted", func(ctx SpecContext) {
		var vms []sandbox.VM
		var links []string
		for _, machine := range second.Machines(ctx) {
			vm := box.VMOf(ctx, &machine)
			vms, links = append(vms, vm), append(links, vm.UUID)
		}
		inOmni, patches := second.InOmni(ctx), second.OmniPatches(ctx)

		first.Delete(ctx)

		Expect(box.Status(ctx)).To(And(
			HaveField("VMs", ConsistOf(vms)),
			HaveField("OmniLinks", ConsistOf(links)),
			HaveField("OmniClusters", ConsistOf(And(HaveField("UUID", inOmni.UUID), HaveField("Sets", inOmni.Sets)))),
		))
		Expect(box.Holdings(ctx).OmniPatches).To(ConsistOf(patches))
		second.WaitAvailable(ctx, size)

		second.Delete(ctx)
		box.ExpectNothingLeft(ctx)
	})
})
