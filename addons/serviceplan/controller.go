package serviceplan

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

type reconciler struct {
	client      client.Client
	cache, live client.Reader
	secrets     *connection.SecretReader
	options     provider.Options
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	plan := &addonsv1.ServicePlan{}
	if err := r.client.Get(ctx, req.NamespacedName, plan); err != nil || !r.options.Watches(plan) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := plan.DeepCopy()
	if stop, err := ownership.HandsOff(ctx, r.client, nil, plan); stop {
		return progress.Result(progress.IgnoreGone(err))
	}
	records, err := r.recordsOn(ctx, plan)
	if err != nil {
		return ctrl.Result{}, err
	}
	deleting := !plan.DeletionTimestamp.IsZero()
	if deleting && len(records) == 0 {
		return progress.Result(r.changeFinalizer(ctx, plan, controllerutil.RemoveFinalizer))
	}
	if !deleting && !controllerutil.ContainsFinalizer(plan, addonsv1.ServicePlanFinalizer) {
		return progress.Result(r.changeFinalizer(ctx, plan, controllerutil.AddFinalizer))
	}
	labelled := addonref.LabelForMove(ctx, r.cache, r.client, plan.Namespace, sourcesOf(plan))

	warnings, outcome := r.check(ctx, plan, records)
	if deleting {
		outcome = inUse(records)
	}
	progress.Report(plan, clusterv1.ReadyCondition, clusterv1.ReadyReason, outcome)
	if outcome == nil {
		conditions.Set(plan, metav1.Condition{Type: clusterv1.ReadyCondition, Status: metav1.ConditionTrue, Reason: clusterv1.ReadyReason, Message: warnings})
	}
	plan.Status.ObservedGeneration, plan.Status.Instances = plan.Generation, new(int32(len(records)))
	return progress.Result(outcome, labelled, r.saveStatus(ctx, before, plan))
}

// recordsOn returns the records of the plan's instances. Records count, not ServiceInstances, as those may be in
// another management cluster. Their absence lets go of the finalizer, so during a deletion the cache is not believed.
func (r *reconciler) recordsOn(ctx context.Context, plan *addonsv1.ServicePlan) ([]metav1.PartialObjectMetadata, error) {
	reader := r.cache
	if !plan.DeletionTimestamp.IsZero() {
		reader = r.live
	}
	all, err := servicerecord.Headers(ctx, reader, plan.Namespace)
	var records []metav1.PartialObjectMetadata
	for _, record := range all {
		if record.Annotations[addonsv1.ServicePlanAnnotation] == plan.Name {
			records = append(records, record)
		}
	}
	return records, err
}

func inUse(records []metav1.PartialObjectMetadata) error {
	return progress.Waitf(addonsv1.PlanInUseReason, "waiting for ServiceInstances %s to be upgraded or deleted", instancesOf(records))
}

func instancesOf(records []metav1.PartialObjectMetadata) string {
	var names []string
	for _, record := range records {
		names = append(names, record.Annotations[addonsv1.ServiceInstanceAnnotation])
	}
	return progress.List(names)
}

func (r *reconciler) changeFinalizer(ctx context.Context, plan *addonsv1.ServicePlan, change func(client.Object, string) bool) error {
	before := plan.DeepCopy()
	if !change(plan, addonsv1.ServicePlanFinalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.client.Patch(ctx, plan, apiobject.LockedTo(before)))
}

func (r *reconciler) saveStatus(ctx context.Context, before, after *addonsv1.ServicePlan) error {
	if equality.Semantic.DeepEqual(before.Status, after.Status) {
		return nil
	}
	return client.IgnoreNotFound(r.client.Status().Patch(ctx, after, client.MergeFrom(before)))
}
