package fanout

import (
	"context"
	"errors"

	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/workload"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch;patch

// Kind describes a kind to Setup. The manager needs get, list, watch and patch on it, and patch on its status.
type Kind[O Object] struct {
	New     func() O
	NewList func() client.ObjectList
	Driver  Driver[O]
	// Watch may add the watches that Prepare and Gate need besides the driver's Sources.
	Watch func(*builder.Builder)
}

// Setup adds the kind's controller to the manager.
func Setup[O Object](ctx context.Context, mgr ctrl.Manager, kind Kind[O], pool *workload.Pool, options provider.Options) error {
	r := &reconciler[O]{
		kind: kind, client: mgr.GetClient(), cache: mgr.GetCache(), live: mgr.GetAPIReader(),
		pool: pool, jobs: newRunner(), turns: newTurns(), options: options,
	}
	inNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, cluster client.Object) []ctrl.Request {
		return connection.Requests(ctx, r.cache, kind.NewList(), client.InNamespace(cluster.GetNamespace()))
	})
	b := ctrl.NewControllerManagedBy(mgr).
		For(kind.New()).
		WithOptions(options.Controller()).
		Watches(&clusterv1.Cluster{}, inNamespace, builder.WithPredicates(predicate.Or(
			predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.jobs.begin(ctx, func(key client.ObjectKey) { queue.Add(ctrl.Request{NamespacedName: key}) })
			return nil
		}))
	if kind.Watch != nil {
		kind.Watch(b)
	}
	if err := addonref.Watch(ctx, mgr, b, kind.New(), kind.NewList, r.sourcesOf); err != nil {
		return err
	}
	return errors.Join(b.Complete(r), mgr.Add(manager.RunnableFunc(r.jobs.drain)))
}

func (r *reconciler[O]) sourcesOf(obj O) []addonref.Source {
	return append(r.kind.Driver.Sources(obj), addonref.Secret(obj.Delivery().KubeconfigSecretRef.Name))
}
