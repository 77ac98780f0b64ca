package serviceinstance

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// setupSweeper adds the controller that lets go of the records that no instance will remove.
func (r *reconciler) setupSweeper(mgr ctrl.Manager) error {
	isRecord := predicate.NewPredicateFuncs(func(secret client.Object) bool {
		return secret.GetLabels()[addonsv1.ServiceRecordLabel] != ""
	})
	going := builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return apiobject.IsDeleting(e.Object) },
		UpdateFunc: func(e event.UpdateEvent) bool {
			return apiobject.IsDeleting(e.ObjectNew) != apiobject.IsDeleting(e.ObjectOld)
		},
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("servicerecord").
		For(&corev1.Secret{}, builder.OnlyMetadata, builder.WithPredicates(isRecord)).
		WithOptions(r.options.Controller()).
		Watches(&addonsv1.ServiceInstance{}, handler.EnqueueRequestsFromMapFunc(recordOfInstance), going).
		Watches(&addonsv1.ServicePlan{}, handler.EnqueueRequestsFromMapFunc(r.recordsBeside), going).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.recordsBeside), going).
		Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			return progress.Result(r.sweep(ctx, req.NamespacedName))
		}))
}

func recordOfInstance(_ context.Context, instance client.Object) []ctrl.Request {
	return []ctrl.Request{{NamespacedName: servicerecord.Key(instance.(*addonsv1.ServiceInstance))}}
}

func (r *reconciler) recordsBeside(ctx context.Context, obj client.Object) []ctrl.Request {
	records, err := servicerecord.Headers(ctx, r.cache, obj.GetNamespace())
	requests := make([]ctrl.Request, len(records))
	for i := range records {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&records[i])
	}
	return connection.OrLog(ctx, requests, err)
}

// sweep removes an unwanted record, unless its instance is here to need it.
func (r *reconciler) sweep(ctx context.Context, key client.ObjectKey) error {
	record := &metav1.PartialObjectMetadata{}
	record.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err := r.cache.Get(ctx, key, record); err != nil || ownership.MovedAway(record) {
		return client.IgnoreNotFound(err)
	}
	if unwanted, err := r.unwanted(ctx, record); err != nil || !unwanted {
		return err
	}
	named := instanceNamedOn(ctx, record)
	if len(named) == 0 {
		return r.dropRecord(ctx, record)
	}
	instance, err := apiobject.Find[addonsv1.ServiceInstance](ctx, r.live, named[0].Namespace, named[0].Name)
	switch {
	case err != nil:
		return err
	case instance == nil || servicerecord.Key(instance) != key:
		return r.dropRecord(ctx, record)
	case !r.options.Watches(instance) || !apiobject.IsDeleting(record):
		return nil
	}

	// An instance in another namespace must not hold up this one, nor wait for a record that will not come back.
	namespace, err := r.namespace(ctx, key.Namespace)
	if err != nil {
		return err
	}
	if !apiobject.IsDeleting(namespace) {
		return &progress.Wait{Retry: r.pace.settled} // Namespaces are not watched.
	}
	if err := r.excuseRecord(ctx, instance); client.IgnoreNotFound(err) != nil {
		return err
	}
	return r.dropRecord(ctx, record)
}

// unwanted reports whether the record has been deleted, or only holds up its plan's deletion after its Cluster has gone.
// An absent plan is no such sign: a restore brings Secrets first.
func (r *reconciler) unwanted(ctx context.Context, record *metav1.PartialObjectMetadata) (bool, error) {
	if apiobject.IsDeleting(record) {
		return true, nil
	}
	plan, err := apiobject.Find[addonsv1.ServicePlan](ctx, r.cache, record.Namespace, record.Annotations[addonsv1.ServicePlanAnnotation])
	if plan == nil || !apiobject.IsDeleting(plan) || ownership.MovedAway(plan) || !r.options.Watches(plan) {
		return false, err
	}
	name := record.Labels[clusterv1.ClusterNameLabel]
	cluster, err := apiobject.Find[clusterv1.Cluster](ctx, r.live, record.Namespace, name)
	if err != nil {
		return false, fmt.Errorf("looking for the record's Cluster: %w", err)
	}
	return name != "" && cluster == nil, nil
}
