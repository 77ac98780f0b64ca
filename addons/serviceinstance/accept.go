package serviceinstance

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/offering"
	"github.com/omnebula/omnebula/internal/progress"
)

// accept puts the spec's version and values into the record, both or neither, and places a new instance.
func (r *reconciler) accept(ctx context.Context, p *pass) (*desired, error) {
	version := p.instance.Spec.Plan.Version
	isNew := p.record == nil
	isUpgrade := !isNew && version != "" && version != p.record.Plan.Version

	findPlan := r.pinnedPlan
	if isNew || isUpgrade {
		findPlan = r.orderedPlan
	}
	plan, err := findPlan(ctx, p)
	if err != nil {
		return nil, err
	}
	wanted, err := r.resolve(ctx, p, plan)
	if err != nil {
		return nil, err
	}
	switch {
	case isNew:
		err = r.place(ctx, p, wanted)
	case isUpgrade:
		err = r.upgrade(ctx, p, wanted)
	default:
		err = r.commit(ctx, p, *p.record, wanted)
	}
	return wanted, err
}

func (r *reconciler) upgrade(ctx context.Context, p *pass, wanted *desired) error {
	if err := mayStay(wanted.plan, p.record.Cluster, p.cluster); err != nil {
		return err
	}
	earlier := *p
	if err := r.commit(ctx, p, *p.record, wanted); err != nil {
		return err
	}
	if err := r.confirmUpgrade(ctx, p, &earlier); err != nil {
		return err
	}
	r.events.Eventf(p.instance, nil, corev1.EventTypeNormal, "VersionChanged", "Upgrade", "Changed from version %s to %s", earlier.record.Plan.Version, p.record.Plan.Version)
	return nil
}

// commit renders the order, which may still refuse it, and stores it before any of it is applied.
func (r *reconciler) commit(ctx context.Context, p *pass, record servicerecord.Record, wanted *desired) error {
	if err := r.render(ctx, p, record.Cluster.Name, wanted); err != nil {
		return err
	}
	parts := partsOf(p.id, wanted.rendered)
	if err := mayDrop(&record, parts, wanted.plan.Spec.Version, p.instance.Annotations[addonsv1.AllowRemovalAnnotation]); err != nil {
		return err
	}
	record.Plan = servicerecord.Plan{Name: wanted.plan.Name, Version: wanted.plan.Spec.Version, Digest: offering.Digest(wanted.plan)}
	record.Values = wanted.values.Record().Marshal()
	record.Parts = slices.Concat(parts, servicerecord.Without(record.Parts, parts))
	record.Charts = chartsOf(wanted.rendered)
	return r.save(ctx, p, record, wanted.plan)
}

func (r *reconciler) versions(ctx context.Context, instance *addonsv1.ServiceInstance) (offering.Versions, error) {
	list := &addonsv1.ServicePlanList{}
	if err := r.cache.List(ctx, list, client.InNamespace(instance.PlanNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing ServicePlans: %w", err)
	}
	return offering.Of(list.Items, instance.Spec.Plan.Offering), nil
}

// pinnedPlan returns the plan that the record names. It is the cache's own, and must not be changed.
func (r *reconciler) pinnedPlan(ctx context.Context, p *pass) (*addonsv1.ServicePlan, error) {
	versions, err := r.versions(ctx, p.instance)
	if err != nil {
		return nil, err
	}
	return versions.Pinned(p.record.Plan.Name, p.record.Plan.Version, p.record.Plan.Digest)
}

// orderedPlan returns the plan that the spec asks for, if the tenant may have it.
func (r *reconciler) orderedPlan(ctx context.Context, p *pass) (*addonsv1.ServicePlan, error) {
	versions, err := r.versions(ctx, p.instance)
	if err != nil {
		return nil, err
	}
	tenant, err := r.namespace(ctx, p.instance.Namespace)
	if err != nil {
		return nil, err
	}
	wanted := p.instance.Spec.Plan
	wanted.Namespace = p.instance.PlanNamespace()
	cached, err := versions.Order(wanted, tenant)
	if err != nil {
		return nil, err
	}
	// The plan must be held by its finalizer when the record is stored, and the cache may not know that it is going.
	plan := &addonsv1.ServicePlan{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(cached), plan); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading ServicePlan %s: %w", cached.Name, err)
	}
	if plan.UID != cached.UID || !controllerutil.ContainsFinalizer(plan, addonsv1.ServicePlanFinalizer) {
		return nil, progress.Waitf(addonsv1.ReconcilingReason, "waiting for ServicePlan %s to be checked", cached.Name).RetryAfter(r.pace.unsettled)
	}
	return plan, offering.Open(plan)
}

func (r *reconciler) namespace(ctx context.Context, name string) (*metav1.PartialObjectMetadata, error) {
	namespace := &metav1.PartialObjectMetadata{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	if err := r.live.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return nil, fmt.Errorf("reading namespace %s: %w", name, err)
	}
	return namespace, nil
}
