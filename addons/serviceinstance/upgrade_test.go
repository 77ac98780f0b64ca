package serviceinstance

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

func (r *rig) planReason(p *plan, reason string) string {
	r.t.Helper()
	r.Eventually(func() string { return conditions.GetReason(read(r, env.Client, p), clusterv1.ReadyCondition) }).Should(Equal(reason))
	return conditions.GetMessage(p, clusterv1.ReadyCondition)
}

func TestAnInstanceStaysOnItsVersionUntilUpgraded(t *testing.T) {
	r := newRig(t)
	first := r.publish("1", withFile("{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}"))
	i := r.ready(r.order("shop"))
	password, uid := r.password(i), read(r, r.east.Client, databaseOf(i)).GetUID()
	old := &corev1.ConfigMap{ObjectMeta: named(i.Spec.InstanceID, "old")}

	r.patch(env.Client, first, `{"spec":{"lifecycle":"Deprecated"}}`)
	r.publish("2", withField("engine: modern"), func(p *plan) { p.Spec.Lifecycle = addonsv1.PlanPreferred })
	r.Expect(r.ready(r.order("newer")).Status.Version).To(Equal("2"))
	r.reason(r.order("late", onVersion("1")), addonsv1.PlanClosedReason)

	r.delete(env.Client, first)
	r.Expect(r.planReason(first, addonsv1.PlanInUseReason)).To(ContainSubstring(r.tenant + "/shop"))
	r.edit(i, with("replicas", 2))
	r.Expect(r.ready(i).Status.Version).To(Equal("1"))
	r.Expect(r.spec(i)).NotTo(HaveKey("engine"))

	r.publish("broken", readyWhen("status.phase", "Never"))
	r.edit(i, onVersion("broken"))
	r.Eventually(func() string { return r.reason(i, "ValueDiffers") }).Should(ContainSubstring("Never"))
	r.Expect(r.exists(r.east.Client, old)).To(BeTrue(), "nothing is pruned before its replacement is ready")

	r.edit(i, onVersion("2"))
	r.Expect(r.ready(i).Status.Version).To(Equal("2"))
	r.Expect(r.spec(i)).To(HaveKeyWithValue("engine", "modern"))
	r.Expect(r.exists(r.east.Client, old)).To(BeFalse())
	r.Expect(r.password(i)).To(Equal(password))
	r.Expect(read(r, r.east.Client, databaseOf(i)).GetUID()).To(Equal(uid))
	r.gone(env.Client, first)
	r.Eventually(r.events).Should(ContainElements("VersionChanged", "Pruned"))
}

func allowingRemoval(version string) func(*instance) {
	return func(i *instance) {
		metav1.SetMetaDataAnnotation(&i.ObjectMeta, addonsv1.AllowRemovalAnnotation, version)
	}
}

func TestAnUpgradeDeletesDataOnlyWithConsent(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	r.publish("2", func(p *plan) {
		configuration(p).Template = strings.Replace(configuration(p).Template, "{{ $sys.id }}", "renamed", 1)
	})
	i := r.ready(r.order("shop"))

	r.edit(i, onVersion("2"))
	r.Expect(r.reason(i, addonsv1.WouldRemoveDataReason)).To(ContainSubstring("Database " + i.Spec.InstanceID))
	r.await(i, clusterv1.AvailableCondition, clusterv1.AvailableReason)
	r.Expect(i.Status.Version).To(Equal("1"))
	r.untouched(i)

	r.edit(i, allowingRemoval("2"))
	r.Expect(r.ready(i).Status.Version).To(Equal("2"))
	r.Expect(r.exists(r.east.Client, databaseOf(i))).To(BeFalse())

	r.edit(i, onVersion("1"))
	r.Expect(r.reason(i, addonsv1.WouldRemoveDataReason)).To(ContainSubstring("Database renamed"), "consent is for one version")
}

func TestARefusedUpgradeKeepsTheOldVersion(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	r.publish("needy", func(p *plan) {
		service := &p.Spec.Services[0]
		service.APIParameters = append(service.APIParameters, addonsv1.APIParameter{Key: "zone", Type: addonsv1.ParameterString, Required: true})
	})
	r.publish("elsewhere", func(p *plan) {
		p.Spec.Placement.ClusterSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold"}}
	})
	i := r.ready(r.order("shop"))
	for version, reason := range map[string]string{"needy": addonsv1.InvalidParametersReason, "elsewhere": addonsv1.PlacementDiffersReason} {
		r.edit(i, onVersion(version))
		r.reason(i, reason)
		r.await(i, clusterv1.AvailableCondition, clusterv1.AvailableReason)
		r.Expect(i.Status.Version).To(Equal("1"))
	}
}

func TestAVersionThatIsMadeAgainWithOtherContentChangesNoInstance(t *testing.T) {
	r := newRig(t)
	p := r.publish("1")
	i := r.ready(r.order("shop"))
	replace := func(edits ...func(*plan)) {
		r.delete(env.Client, p)
		r.patch(env.Client, p, `{"metadata":{"finalizers":null}}`)
		r.reason(i, addonsv1.PlanNotFoundReason)
		p = r.publish("1", edits...)
	}

	replace(withField("engine: modern"))
	r.reason(i, addonsv1.PlanChangedReason)
	r.Expect(r.planReason(p, addonsv1.PlanChangedReason)).To(ContainSubstring(r.tenant + "/shop"))
	r.Expect(r.spec(i)).NotTo(HaveKey("engine"))

	replace()
	r.ready(i)
	r.planReason(p, clusterv1.ReadyReason)
	r.Expect(p.Status.Instances).To(HaveValue(BeEquivalentTo(1)))
	r.Expect(read(r, env.Client, recordOf(i)).OwnerReferences).To(ConsistOf(HaveField("UID", p.UID), HaveField("UID", r.cluster.UID)))
}
