package e2e_test

import (
	"context"
	"crypto/rand"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

// obstacle keeps a worker from getting a running VM.
type obstacle struct {
	// fault is the cause. Without one, the worker asks for image, which does not exist yet.
	fault sandbox.Fault
	image string

	reason, words string
}

// retriesPerWindow is far above what backing off makes, and far below what a hot loop does.
const retriesPerWindow = 10

var _ = Describe("Trouble in OpenNebula", Ordered, ContinueOnFailure, func() {
	var cluster *framework.Cluster

	BeforeAll(func(ctx SpecContext) {
		cluster = box.CreateCluster(ctx, "trouble", framework.Size{ControlPlane: 1})
	})

	Context("when the reply to a VM create is lost", func() {
		It("gives the Machine exactly one VM", func(ctx SpecContext) {
			created := box.Status(ctx).VMsCreated
			box.Inject(ctx, sandbox.LoseOpenNebulaReplies{Count: 1})

			worker := cluster.AddWorker(ctx, "lost-reply")
			worker.WaitAvailable(ctx)

			Expect(box.Status(ctx)).To(And(HaveField("RepliesToLose", 0), HaveField("VMsCreated", created+1)))
			Expect(box.VMsNamed(ctx, "lost-reply")).To(ConsistOf(box.VMOf(ctx, worker.Machine)))
		})

		It("leaves no VM of a Machine that is deleted straight away", func(ctx SpecContext) {
			before := box.Holdings(ctx)
			// OpenNebula stays down, so that the provider cannot learn of the VM before the deletion.
			box.Inject(ctx, sandbox.LoseOpenNebulaReplies{Count: 1, ThenDown: true})
			worker := cluster.AddWorker(ctx, "short-lived")
			Eventually(ctx, box.VMsNamed).WithArguments("short-lived").Should(HaveLen(1))

			worker.Delete(ctx)
			waitDeleting(ctx, worker.Infrastructure)
			Expect(worker.Infrastructure.Spec.ProviderID).To(BeEmpty())

			By("letting the VM boot and register with Omni meanwhile")
			Eventually(ctx, box.Holdings).Should(HaveField("OmniLinks", HaveLen(len(before.OmniLinks)+1)))
			box.ClearFaults(ctx)

			worker.WaitGone(ctx)
			Expect(box.Holdings(ctx)).To(Equal(before))
		})
	})

	DescribeTable("says why a Machine gets no running VM, backs off, and heals by itself",
		func(ctx SpecContext, o obstacle) {
			created := box.Status(ctx).VMsCreated
			worker := cluster.NewWorker(ctx, strings.ToLower(o.reason))
			if o.fault != nil {
				box.Inject(ctx, o.fault)
			} else {
				worker.Infrastructure.Spec.Image = &infrav1.OpenNebulaImageSource{Name: o.image}
			}
			worker.Create(ctx)

			ready := box.Condition(worker.Infrastructure, clusterv1.ReadyCondition)
			Eventually(ctx, ready).Should(framework.BeBlockedBy(o.reason, o.words))
			calls := box.CountCalls(ctx)
			Consistently(ctx, ready).Should(framework.BeBlockedBy(o.reason, o.words))
			Expect(calls.OpenNebula(ctx).Total()).To(BeNumerically("<=", retriesPerWindow))
			Expect(worker.Infrastructure.Status.Initialization.Provisioned).To(Or(BeNil(), HaveValue(BeFalse())))
			Eventually(ctx, cluster.Describe).Should(ContainSubstring(o.words))

			By("removing the cause")
			box.ClearFaults(ctx)
			if o.image != "" {
				box.Inject(ctx, sandbox.AddImage{Name: o.image})
			}
			worker.WaitAvailable(ctx)
			Expect(box.Status(ctx).VMsCreated).To(Equal(created + 1))
		},
		Entry("when no host has room", obstacle{fault: sandbox.NoCapacity{}, reason: infrav1.VMUnschedulableReason, words: "Not enough MEMORY"}),
		Entry("when the quota is full", obstacle{fault: sandbox.VMQuota{Limit: 1}, reason: infrav1.QuotaExceededReason, words: "raise the quota"}),
		Entry("when no lease is free", obstacle{fault: sandbox.NoLeases{Network: "private"}, reason: infrav1.NoFreeLeaseReason, words: "lease"}),
		Entry("when the image is unknown", obstacle{image: "uploaded-late", reason: infrav1.ReferenceNotFoundReason, words: "uploaded-late"}),
	)

	It("holds a deleted Machine while the password is wrong, and finishes with the right one", func(ctx SpecContext) {
		before := box.Holdings(ctx)
		worker := cluster.AddWorker(ctx, "locked-out")
		worker.WaitAvailable(ctx)
		password := rand.Text()
		box.Inject(ctx, sandbox.ChangePassword{Password: password})

		worker.Delete(ctx)
		waitDeleting(ctx, worker.Infrastructure)
		Eventually(ctx, box.Condition(worker.Infrastructure, clusterv1.ReadyCondition)).
			Should(framework.BeBlockedBy(shared.AuthenticationFailedReason, "credential"))
		Consistently(ctx, func(g Gomega) {
			g.Expect(box.Exists(ctx, worker.Infrastructure)).To(BeTrue())
			g.Expect(worker.Infrastructure.Finalizers).To(ContainElement(infrav1.OpenNebulaMachineFinalizer))
			g.Expect(box.VMsNamed(ctx, "locked-out")).To(HaveLen(1))
		}).Should(Succeed())

		By("putting the new password into the Secret")
		setAuth := func(ctx context.Context, auth string) {
			secret := cluster.Secret(cluster.Name + "-opennebula")
			box.Edit(ctx, secret, func() { secret.Data["auth"] = []byte(auth) })
		}
		user, _, _ := strings.Cut(box.Env.Variables["ONE_AUTH"], ":")
		DeferCleanup(setAuth, box.Env.Variables["ONE_AUTH"])
		setAuth(ctx, user+":"+password)

		worker.WaitGone(ctx)
		Expect(box.Holdings(ctx)).To(Equal(before))
	})
})

func waitDeleting(ctx context.Context, machine *infrav1.OpenNebulaMachine) {
	GinkgoHelper()
	Eventually(ctx, func() bool {
		Expect(box.Exists(ctx, machine)).To(BeTrue(), "the OpenNebulaMachine went before its VM")
		return !machine.DeletionTimestamp.IsZero()
	}).Should(BeTrue(), "the OpenNebulaMachine is not being deleted")
}
