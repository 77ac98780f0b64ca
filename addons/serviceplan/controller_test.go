package serviceplan

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/offering"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/testenv"
	"github.com/omnebula/omnebula/internal/testoperator"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env, addonsv1.AddToScheme)) }

type plan = addonsv1.ServicePlan

type rig struct {
	*WithT
	ctx       context.Context
	namespace string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{WithT: NewWithT(t), ctx: t.Context(), namespace: env.Namespace(t)}
	r.SetDefaultEventuallyTimeout(2 * time.Minute)
	r.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	env.StartManager(t, func(ctx context.Context, mgr ctrl.Manager) error { return Setup(ctx, mgr, provider.Options{}) }, r.namespace)
	return r
}

func (r *rig) publish(version string, edit func(*plan)) *plan {
	p := testoperator.Plan(r.namespace, version, addonsv1.HelmChart{Repository: "https://charts.example.com", Name: testoperator.ChartName, Version: "1.0.0"})
	edit(p)
	r.Expect(env.Client.Create(r.ctx, p)).To(Succeed())
	return p
}

func (r *rig) get(obj client.Object) error {
	return env.Client.Get(r.ctx, client.ObjectKeyFromObject(obj), obj)
}

func (r *rig) reason(p *plan, reason string) string {
	r.Eventually(func(g Gomega) {
		g.Expect(r.get(p)).To(Succeed())
		g.Expect(conditions.GetReason(p, clusterv1.ReadyCondition)).To(Equal(reason), "%v", p.Status.Conditions)
	}).Should(Succeed())
	return conditions.GetMessage(p, clusterv1.ReadyCondition)
}

func TestAPlanNamesItsMistakesAndOddities(t *testing.T) {
	r := newRig(t)
	broken := r.publish("1", func(p *plan) { p.Spec.Services[0].OperatorCRDConfiguration.Template += "  engine: {{ $var.engin }}\n" })
	r.Expect(r.reason(broken, addonsv1.InvalidPlanReason)).To(And(ContainSubstring("template"), ContainSubstring("engin")))

	odd := r.publish("2", func(p *plan) { p.Spec.Placement.NodeGroup.InstanceType = "large" })
	r.Expect(r.reason(odd, clusterv1.ReadyReason)).To(ContainSubstring("node group has no effect"))

	closed := r.publish("3", func(p *plan) { p.Spec.Tenants.NamespaceSelector.MatchLabels = map[string]string{"not a key": "x"} })
	r.Expect(r.reason(closed, addonsv1.InvalidSelectorReason)).To(ContainSubstring("spec.tenants.namespaceSelector"))
}

func TestAnOfferingHasOnePreferredVersionAndEachVersionOnce(t *testing.T) {
	r := newRig(t)
	prefer := func(p *plan) { p.Spec.Lifecycle = addonsv1.PlanPreferred }
	first := r.publish("1", prefer)
	r.reason(first, clusterv1.ReadyReason)
	second := r.publish("2", prefer)
	r.Expect(r.reason(first, addonsv1.VersionConflictReason)).To(ContainSubstring("database-1, database-2"))
	r.Expect(env.Client.Patch(r.ctx, first, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"lifecycle":"Active"}}`)))).To(Succeed())
	r.reason(second, clusterv1.ReadyReason)

	again := r.publish("1", func(p *plan) { p.Name = "again" })
	r.Expect(r.reason(again, addonsv1.VersionConflictReason)).To(ContainSubstring("all version 1"))
	r.Expect(env.Client.Delete(r.ctx, again)).To(Succeed())
	r.Eventually(func() error { return r.get(again) }).Should(Satisfy(apierrors.IsNotFound))
	r.reason(first, clusterv1.ReadyReason)
}

func TestAPlanWaitsForWhatItNames(t *testing.T) {
	r := newRig(t)
	p := r.publish("1", func(p *plan) {
		p.Spec.Secrets = []addonsv1.PlanSecret{{Name: "licence", SecretRef: shared.SecretKeyReference{LocalReference: shared.LocalReference{Name: "vendor"}}}}
		p.Spec.Placement.ClusterSelector = nil
		p.Spec.Placement.DedicatedCluster = &addonsv1.DedicatedCluster{Topology: clusterv1.Topology{ClassRef: clusterv1.ClusterClassRef{Name: "small"}, Version: "v1.34.0"}}
	})
	r.Expect(r.reason(p, addonsv1.SourceUnavailableReason)).To(ContainSubstring("vendor"))
	vendor := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: "vendor"}, StringData: map[string]string{"licence": "x"}}
	r.Expect(env.Client.Create(r.ctx, vendor)).To(Succeed())
	r.Expect(r.reason(p, addonsv1.ClusterClassNotFoundReason)).To(ContainSubstring("small"))
	r.Eventually(func() (map[string]string, error) { err := r.get(vendor); return vendor.Labels, err }).Should(HaveKey(connection.MoveLabel))

	template := clusterv1.ClusterClassTemplateReference{APIVersion: "example.com/v1", Kind: "Template", Name: "t"}
	class := &clusterv1.ClusterClass{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: "small"}}
	class.Spec.Infrastructure.TemplateRef, class.Spec.ControlPlane.TemplateRef = template, template
	r.Expect(env.Client.Create(r.ctx, class)).To(Succeed())
	r.reason(p, clusterv1.ReadyReason)
}

func TestARecordHoldsItsPlanWhereverTheInstanceIs(t *testing.T) {
	r := newRig(t)
	p := r.publish("1", func(*plan) {})
	r.reason(p, clusterv1.ReadyReason)
	record := servicerecord.Record{
		Instance: "moved/orders", Cluster: servicerecord.Cluster{Name: "east"},
		Plan: servicerecord.Plan{Name: p.Name, Version: "1", Digest: offering.Digest(p)},
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: "si-1-record"}}
	r.Expect(record.Encode("si-1", secret)).To(Succeed())
	r.Expect(env.Client.Create(r.ctx, secret)).To(Succeed())

	r.Expect(env.Client.Delete(r.ctx, p)).To(Succeed())
	r.Expect(r.reason(p, addonsv1.PlanInUseReason)).To(ContainSubstring("moved/orders"))
	r.Expect(p.Status.Instances).To(HaveValue(BeEquivalentTo(1)))
	r.Expect(env.Client.Delete(r.ctx, secret)).To(Succeed())
	r.Eventually(func() error { return r.get(p) }).Should(Satisfy(apierrors.IsNotFound))
}
