package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("omnebula delete cluster", Label("pivot"), func() {
	It("asks, respects protection, and returns once nothing is left", func(ctx SpecContext) {
		cluster := box.CreateCluster(ctx, "doomed", framework.Size{ControlPlane: 1})
		answer := func(text string) (string, error) {
			return framework.Command{
				Program: box.Env.Program("omnebula"), Args: []string{"delete", "cluster", cluster.Name, "-n", cluster.Namespace},
				Environ: box.Env.Environ(), Stdin: text,
			}.Run(ctx)
		}
		object := cluster.Object()
		protect := func(value string) {
			box.Edit(ctx, object, func() { object.Labels = map[string]string{controlplanev1.ProtectedLabel: value} })
		}

		protect("true")
		Expect(answer("y\n")).Error().To(MatchError(ContainSubstring("is protected")))
		protect("false")
		Expect(answer("n\n")).Error().To(MatchError(And(ContainSubstring("It has 1 machine."), ContainSubstring("nothing was changed"))))
		Expect(answer("")).Error().To(MatchError(ContainSubstring("pass --yes")))
		Expect(box.Status(ctx).VMs).To(HaveLen(1))

		Expect(answer("y\n")).To(ContainSubstring("is deleted"))
		box.ExpectNothingLeft(ctx)
		Expect(answer("y\n")).Error().To(MatchError(ContainSubstring("not found")))
	})
})
