package serviceinstance

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// overtaken lets the deletion of a plan finish just before the write of a record that names it.
type overtaken struct {
	client.Client
	doomed *atomic.Pointer[plan]
}

func (o overtaken) overtake(ctx context.Context, record client.Object) error {
	doomed := o.doomed.Load()
	if doomed == nil || record.GetAnnotations()[addonsv1.ServicePlanAnnotation] != doomed.Name || !o.doomed.CompareAndSwap(doomed, nil) {
		return nil
	}
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		return apierrors.IsNotFound(env.Client.Delete(ctx, doomed)), nil
	})
}

func (o overtaken) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	if err := o.overtake(ctx, obj); err != nil {
		return err
	}
	return o.Client.Create(ctx, obj, options...)
}

func (o overtaken) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	if err := o.overtake(ctx, obj); err != nil {
		return err
	}
	return o.Client.Patch(ctx, obj, patch, options...)
}

// publishSeen waits until the manager has the plan, so that PlanNotFound can only mean its deletion.
func (r *rig) publishSeen(version string) *plan {
	r.t.Helper()
	published := r.publish(version)
	r.planReason(published, clusterv1.ReadyReason)
	return published
}

func TestAnOrderThatItsPlansDeletionOvertakesIsTakenBack(t *testing.T) {
	doomed := &atomic.Pointer[plan]{}
	r := newRig(t, func(r *rig) {
		r.around = func(c client.Client) client.Client { return overtaken{c, doomed} }
	})
	first := r.publish("1")
	doomed.Store(r.publishSeen("2"))
	i := r.order("shop", onVersion("2"))
	r.Eventually(doomed.Load).Should(BeNil())
	r.await(i, addonsv1.AcceptedCondition, addonsv1.PlanNotFoundReason)
	r.Expect(i.Spec.InstanceID).To(BeEmpty())
	r.Expect(r.exists(env.Client, recordOf(i))).To(BeFalse())

	r.edit(i, onVersion("1"))
	r.ready(i)
	doomed.Store(r.publishSeen("3"))
	r.edit(i, onVersion("3"))
	r.Eventually(doomed.Load).Should(BeNil())
	r.await(i, addonsv1.AcceptedCondition, addonsv1.PlanNotFoundReason)
	record := read(r, env.Client, recordOf(i))
	r.Expect(record.Annotations).To(HaveKeyWithValue(addonsv1.ServicePlanAnnotation, first.Name))
	r.Expect(record.OwnerReferences).To(ContainElement(HaveField("UID", first.UID)))
}

func TestAFirstOrderIsTakenBackAlsoAfterACrash(t *testing.T) {
	doomed := &atomic.Pointer[plan]{}
	r := newRig(t, func(r *rig) {
		r.around = func(c client.Client) client.Client {
			return overtaken{forgetful{Client: c, mu: &sync.Mutex{}, created: map[string]int{}}, doomed}
		}
	})
	doomed.Store(r.publishSeen("1"))
	i := r.order("shop")
	r.Eventually(doomed.Load).Should(BeNil())
	r.Eventually(func() string { return r.await(i, addonsv1.AcceptedCondition, addonsv1.PlanNotFoundReason) }).Should(ContainSubstring("has no offering"))
	r.Expect(i.Spec.InstanceID).To(BeEmpty())
	r.Expect(r.exists(env.Client, recordOf(i))).To(BeFalse())
}
