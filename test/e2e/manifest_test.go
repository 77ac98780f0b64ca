package e2e_test

import (
	"math/rand/v2"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("A cluster's manifest", func() {
	size := framework.Size{ControlPlane: 1, Workers: 1}

	DescribeTable("gives a cluster in any order, and leaves nothing when it is deleted whole",
		func(ctx SpecContext, reorder func(framework.Manifest)) {
			cluster := box.NewCluster(ctx, "order", size)
			reorder(cluster.Manifest)

			// A run of kubectl per object lets the controllers see each partial state.
			for object := range slices.Chunk(cluster.Manifest, 1) {
				GinkgoWriter.Println("Applying", object[0].GetKind(), object[0].GetName())
				Expect(box.Apply(ctx, object)).To(Succeed())
			}
			cluster.WaitAvailable(ctx, size)

			By("deleting it as the template orders it, Secrets and connections first")
			Expect(box.Delete(ctx, box.Render(ctx, cluster.Namespace, cluster.Name, size))).To(Succeed())
			box.ExpectNothingLeft(ctx)
			Eventually(ctx, box.ResourceVersions).WithArguments(cluster.Namespace).Should(BeEmpty())
		},
		Entry("backwards, with the credentials last", func(m framework.Manifest) { slices.Reverse(m) }),
		Entry("shuffled by the suite's seed", func(m framework.Manifest) {
			rand.New(rand.NewPCG(uint64(GinkgoRandomSeed()), 0)).Shuffle(len(m), func(i, j int) { m[i], m[j] = m[j], m[i] })
		}),
	)

	type spec = controlplanev1.OmniControlPlaneSpec
	const odd, full = "etcd needs an odd number of members", "must be a full version with a leading v"

	DescribeTable("is refused at apply, with a readable message",
		func(ctx SpecContext, spoil func(*spec), field, message string) {
			cluster := box.NewCluster(ctx, "refused", size)
			cluster.Manifest.EditControlPlane(spoil)
			calls := box.CountCalls(ctx)

			Expect(box.Apply(ctx, cluster.Manifest)).To(MatchError(MatchRegexp(`%s: Invalid value: .*%s`, field, message)))
			Expect(box.Exists(ctx, cluster.ControlPlane())).To(BeFalse())

			By("taking back the objects that were accepted")
			Expect(box.Delete(ctx, cluster.Manifest)).To(Succeed())
			Expect(calls.Writes(ctx)).To(BeEmpty())
		},
		Entry("with no control-plane replicas", func(s *spec) { s.Replicas = new(int32(0)) }, "spec.replicas", odd),
		Entry("with two control-plane replicas", func(s *spec) { s.Replicas = new(int32(2)) }, "spec.replicas", odd),
		Entry("with a Kubernetes version that lacks its v", func(s *spec) { s.Version = "1.34.3" }, "spec.version", full),
		Entry("with a Kubernetes version that lacks its patch", func(s *spec) { s.Version = "v1.34" }, "spec.version", full),
		Entry("with a word for a Talos version", func(s *spec) { s.Talos.Version = "latest" }, "spec.talos.version", "must be a full version"),
	)
})
