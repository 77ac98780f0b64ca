// Package serviceinstance reconciles ServiceInstances. A pass first accepts the tenant's order into the instance's
// record, or refuses it, and then makes the workload cluster match the record.
package serviceinstance

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/workload"
)

// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=serviceinstances,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=serviceinstances/status,verbs=patch
// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=serviceplans,verbs=get;list;watch
// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=clusterhelmreleases,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// byPlace indexes instances by their plan's namespace and, once they have one, their Cluster.
const byPlace = "serviceinstance.place"

// pace is how often a workload cluster is looked at. Nothing in it is watched, as plans may use any kind.
type pace struct{ unsettled, settled time.Duration }

// Setup adds the controllers to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, pool *workload.Pool, options provider.Options) error {
	return newReconciler(mgr, pool, options).setup(ctx, mgr)
}

func newReconciler(mgr ctrl.Manager, pool *workload.Pool, options provider.Options) *reconciler {
	return &reconciler{
		client: mgr.GetClient(), cache: mgr.GetCache(), live: mgr.GetAPIReader(), secrets: connection.NewSecretReader(mgr),
		events: mgr.GetEventRecorder("serviceinstance"), pool: pool, options: options,
		pace: pace{unsettled: 5 * time.Second, settled: time.Minute},
	}
}

func (r *reconciler) setup(ctx context.Context, mgr ctrl.Manager) error {
	changed := builder.WithPredicates(predicate.Or(
		predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}, predicate.AnnotationChangedPredicate{}))
	b := ctrl.NewControllerManagedBy(mgr).
		For(&addonsv1.ServiceInstance{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: beyondStatus})).
		WithOptions(r.options.Controller()).
		Watches(&addonsv1.ServicePlan{}, handler.EnqueueRequestsFromMapFunc(r.instancesOfPlan), changed).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.instancesOfCluster), changed).
		Watches(&addonsv1.ClusterHelmRelease{}, handler.EnqueueRequestsFromMapFunc(r.instancesOfRelease)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(instanceNamedOn))
	newList := func() client.ObjectList { return &addonsv1.ServiceInstanceList{} }
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &addonsv1.ServiceInstance{}, byPlace, func(obj client.Object) []string {
			instance := obj.(*addonsv1.ServiceInstance)
			return []string{instance.PlanNamespace(), placeOf(instance)}
		}),
		addonref.Watch(ctx, mgr, b, &addonsv1.ServiceInstance{}, newList, sourcesOf),
		b.Complete(r),
		r.setupSweeper(mgr),
	)
}

// beyondStatus keeps a pass from causing the next. Status quotes the cluster, whose words may differ every time.
func beyondStatus(update event.UpdateEvent) bool {
	before, after := update.ObjectOld, update.ObjectNew
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() || !slices.Equal(before.GetFinalizers(), after.GetFinalizers()) ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(before.GetAnnotations(), after.GetAnnotations())
}

// placeOf is only a hint for scheduling work: the record says where an instance runs.
func placeOf(instance *addonsv1.ServiceInstance) string {
	return instance.PlanNamespace() + "/" + instance.Status.ClusterName
}

func (r *reconciler) instancesAt(ctx context.Context, place string) []ctrl.Request {
	return connection.Requests(ctx, r.cache, &addonsv1.ServiceInstanceList{}, client.MatchingFields{byPlace: place})
}

func (r *reconciler) instancesOfPlan(ctx context.Context, plan client.Object) []ctrl.Request {
	return r.instancesAt(ctx, plan.GetNamespace())
}

func (r *reconciler) instancesOfCluster(ctx context.Context, cluster client.Object) []ctrl.Request {
	unplaced := cluster.GetNamespace() + "/"
	return append(r.instancesAt(ctx, unplaced), r.instancesAt(ctx, unplaced+cluster.GetName())...)
}

func (r *reconciler) instancesOfRelease(ctx context.Context, release client.Object) []ctrl.Request {
	if _, shared := release.GetLabels()[addonsv1.SharedChartLabel]; shared {
		return r.instancesAt(ctx, release.GetNamespace()+"/"+release.GetLabels()[clusterv1.ClusterNameLabel])
	}
	return instanceNamedOn(ctx, release)
}

func instanceNamedOn(_ context.Context, obj client.Object) []ctrl.Request {
	namespace, name, found := strings.Cut(obj.GetAnnotations()[addonsv1.ServiceInstanceAnnotation], "/")
	if !found {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}}
}

func sourcesOf(instance *addonsv1.ServiceInstance) []addonref.Source {
	var sources []addonref.Source
	for _, password := range instance.Spec.Passwords {
		sources = append(sources, addonref.Secret(password.SecretRef.Name))
	}
	return sources
}
