package lifecycle

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/recovery"
)

func TestApplyingARecoveryChecksAgain(t *testing.T) {
	g, ctx, namespace := NewWithT(t), t.Context(), lifecycletest.Namespace(t, env)
	s, err := New(env.Config)
	g.Expect(err).NotTo(HaveOccurred())
	ref := Ref{Namespace: namespace, Name: "web"}
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "web", Groups: []lifecycletest.Group{{Name: "apps", Flavour: "small", Count: 2}}})
	recoverBetween := func(planned, applied lifecycletest.Stage, refusal Reason) *clusterv1.Cluster {
		lifecycletest.Bring(t, env, namespace, "web", planned)
		plan, err := s.PlanRecover(ctx, ref, RecoverRequest{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(plan.Unchanged).To(BeFalse())
		lifecycletest.Bring(t, env, namespace, "web", applied)
		if err := s.Apply(ctx, plan); err != nil || refusal != "" {
			g.Expect(err).To(HaveField("Reason", refusal))
		}
		cluster := &clusterv1.Cluster{}
		g.Expect(env.Client.Get(ctx, ref.key(), cluster)).To(Succeed())
		return cluster
	}

	g.Expect(recoverBetween(lifecycletest.Degraded, lifecycletest.Running, "").Annotations).
		NotTo(HaveKey(controlplanev1.RecoverAnnotation), "the machine recovered after the confirmation")
	g.Expect(recoverBetween(lifecycletest.ScalingFailed, lifecycletest.Degraded, Conflict).Annotations).
		NotTo(HaveKey(controlplanev1.RecoverAnnotation), "the machine failed after the confirmation")
	g.Expect(recoverBetween(lifecycletest.ScalingFailed, lifecycletest.ScalingFailed, "").Annotations).
		To(And(HaveKey(shared.RetryAnnotation), Not(HaveKey(controlplanev1.RecoverAnnotation))))
	g.Expect(recovery.RequestOf(recoverBetween(lifecycletest.Degraded, lifecycletest.Degraded, ""))).
		To(HaveField("Machines", HaveExactElements(HaveField("Name", HaveSuffix("-1")))))
}
