package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("A running cluster", Ordered, func() {
	size := framework.Size{ControlPlane: 1, Workers: 1}
	var cluster *framework.Cluster

	// setLabel makes the cluster's one patch a node label, whose arrival shows that a sync went all the way.
	setLabel := func(ctx SpecContext, name string) {
		GinkgoHelper()
		cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) {
			spec.Patches = []bootstrapv1.Patch{inlinePatch(name, `{"machine": {"nodeLabels": {"`+name+`": "set"}}}`)}
		})
	}
	allLabelled := func(name string) OmegaMatcher { return HaveEach(HaveField("Labels", HaveKey(name))) }

	BeforeAll(func(ctx SpecContext) {
		cluster = box.CreateCluster(ctx, "running", size)
	})

	It("keeps a patch that was added by hand in Omni, while its own come and go", func(ctx SpecContext) {
		const byHand = "500-by-hand"
		box.Inject(ctx, sandbox.AddPatch{Cluster: cluster.OmniName(), ID: byHand, Data: "machine:\n  nodeLabels:\n    by-hand: set\n"})

		setLabel(ctx, "first")
		Eventually(ctx, cluster.Nodes).Should(allLabelled("first"))
		setLabel(ctx, "second")
		Eventually(ctx, cluster.Nodes).Should(allLabelled("second"))
		Eventually(ctx, cluster.OmniPatches).ShouldNot(ContainElement(HaveSuffix(".first")))

		Expect(cluster.OmniPatches(ctx)).To(ContainElement(byHand))
		Expect(cluster.Nodes(ctx)).To(allLabelled("by-hand"))
	})

	It("stays locked when it is locked in Omni, and says that it waits", func(ctx SpecContext) {
		synced := box.Condition(cluster.ControlPlane(), controlplanev1.SyncedCondition)
		box.Inject(ctx, sandbox.LockCluster{Cluster: cluster.OmniName()})
		Eventually(ctx, synced).Should(framework.BeBlockedBy(controlplanev1.ClusterLockedReason, "unlock"))
		calls := box.CountCalls(ctx)

		setLabel(ctx, "after-lock")
		Consistently(ctx, func(g Gomega) {
			g.Expect(cluster.InOmni(ctx).Locked).To(BeTrue())
			g.Expect(calls.Writes(ctx)).To(BeEmpty())
			g.Expect(synced(ctx)).To(framework.BeBlockedBy(controlplanev1.ClusterLockedReason))
		}).Should(Succeed())

		box.Inject(ctx, sandbox.UnlockCluster{Cluster: cluster.OmniName()})
		Eventually(ctx, cluster.Nodes).Should(allLabelled("after-lock"))
		Eventually(ctx, synced).Should(framework.BeTrueCondition())
	})

	It("writes to no back end while it is paused, and catches up afterwards", func(ctx SpecContext) {
		worker := cluster.AddWorker(ctx, "paused")
		worker.WaitAvailable(ctx)
		DeferCleanup(cluster.SetPaused, false)
		cluster.SetPaused(ctx, true)
		for _, object := range []framework.Conditioned{cluster.ControlPlane(), worker.Machine, worker.Config, worker.Infrastructure} {
			Eventually(ctx, box.Condition(object, clusterv1.PausedCondition)).Should(framework.BeTrueCondition(), "%T", object)
		}
		calls := box.CountCalls(ctx)

		By("giving each provider something to do")
		setLabel(ctx, "after-pause")
		worker.Delete(ctx)
		Expect(box.Client.Delete(ctx, worker.Infrastructure)).To(Succeed())
		Expect(box.Client.Delete(ctx, worker.Config)).To(Succeed())
		Consistently(ctx, calls.Writes).Should(BeEmpty())
		Expect(box.VMsNamed(ctx, "paused")).To(HaveLen(1))

		cluster.SetPaused(ctx, false)
		worker.WaitGone(ctx)
		cluster.WaitAvailable(ctx, size)
		Eventually(ctx, cluster.Nodes).Should(allLabelled("after-pause"))
		Expect(box.Holdings(ctx)).To(And(HaveField("VMs", HaveLen(size.Total())), HaveField("OmniLinks", HaveLen(size.Total()))))
	})

	It("has its kubeconfig renewed in place, and Cluster API carries on with the new token", func(ctx SpecContext) {
		secret := cluster.KubeconfigSecret()
		Expect(box.Exists(ctx, secret)).To(BeTrue())
		original := secret.DeepCopy()
		cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) {
			spec.Kubeconfig.TTL = &metav1.Duration{Duration: 30 * time.Second}
		})
		Eventually(ctx, func() bool { return box.Exists(ctx, secret) && secret.ResourceVersion != original.ResourceVersion }).Should(BeTrue())

		By("restarting core, so that it too connects with a short-lived token")
		box.Inject(ctx, sandbox.KillProvider{Provider: "core"})
		bigger := framework.Size{ControlPlane: 1, Workers: 2}
		Eventually(ctx, cluster.Scale).WithArguments(bigger).Should(Succeed())
		cluster.WaitAvailable(ctx, bigger)

		By("outliving the token that is stored now, and so every earlier one")
		workload, err := cluster.Workload(ctx)
		Expect(err).NotTo(HaveOccurred())
		Eventually(ctx, func() error {
			_, err := workload.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
			return err
		}).Should(MatchError(apierrors.IsUnauthorized, "IsUnauthorized"))
		Expect(cluster.Nodes(ctx)).To(HaveLen(bigger.Total()))
		Expect(box.Exists(ctx, secret)).To(BeTrue())
		Expect(secret.UID).To(Equal(original.UID))

		By("having core find a new Node")
		cluster.AddWorker(ctx, "renewed").WaitAvailable(ctx)
	})

	It("takes the patch that was added by hand along when it is deleted", func(ctx SpecContext) {
		cluster.Delete(ctx)
		box.ExpectNothingLeft(ctx)
	})
})
