package serviceinstance

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// placed returns an instance that has its record.
func (r *rig) placed(name string) *instance {
	r.t.Helper()
	i := r.order(name)
	r.await(i, addonsv1.AcceptedCondition, addonsv1.AcceptedReason)
	return i
}

// strip takes an instance away without the controller's help.
func (r *rig) strip(i *instance) {
	r.t.Helper()
	r.takeAway(i)
	r.gone(env.Client, i)
}

// No garbage collector runs here, so the tests delete the records that it would.
func TestARecordOutlastsItsOwnersForItsInstanceAlone(t *testing.T) {
	r := newRig(t)
	p := r.publish("1")
	kept, stripped := r.placed("kept"), r.placed("stripped")
	r.delete(env.Client, p)
	r.delete(env.Client, r.cluster)
	r.delete(env.Client, recordOf(kept))
	r.delete(env.Client, recordOf(stripped))
	r.reason(kept, addonsv1.ClusterNotFoundReason)

	r.strip(stripped)
	r.gone(env.Client, recordOf(stripped))
	r.Expect(r.exists(env.Client, recordOf(kept))).To(BeTrue())

	r.delete(env.Client, kept)
	r.gone(env.Client, kept)
	r.Expect(r.exists(env.Client, recordOf(kept))).To(BeFalse())
	r.gone(env.Client, p)
}

func TestARecordWithNoInstanceHoldsItsPlanOnlyWhileItsClusterExists(t *testing.T) {
	r := newRig(t)
	p := r.publish("1")
	i := r.placed("shop")
	r.strip(i)
	r.delete(env.Client, p)
	r.planReason(p, addonsv1.PlanInUseReason)

	r.delete(env.Client, r.cluster)
	r.gone(env.Client, recordOf(i))
	r.gone(env.Client, p)
}

func TestAnInstanceElsewhereNeitherHoldsNorMissesThePlansNamespace(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	i, orphan := r.ready(r.order("shop")), r.ready(r.order("archive", orphaning))
	r.delete(env.Client, &corev1.Namespace{ObjectMeta: named("", r.author)})
	for _, each := range []*instance{i, orphan} {
		r.delete(env.Client, recordOf(each))
		r.gone(env.Client, recordOf(each))
	}
	r.Expect(read(r, env.Client, i).Annotations).To(HaveKey(addonsv1.ServiceRemovedAnnotation))

	namespace := read(r, env.Client, &corev1.Namespace{ObjectMeta: named("", r.author)})
	namespace.Spec.Finalizers = nil
	r.Expect(env.Client.SubResource("finalize").Update(r.ctx, namespace)).To(Succeed())
	r.gone(env.Client, namespace)
	for _, each := range []*instance{i, orphan} {
		r.delete(env.Client, each)
		r.gone(env.Client, each)
		r.untouched(each)
	}
	r.Expect(read(r, env.Client, passwordsOf(orphan)).OwnerReferences).To(BeEmpty())
}
