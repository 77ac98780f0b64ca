package omniconfig

import (
	"context"
	"errors"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/cluster-api/util/predicates"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=omniconfigs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=omniconfigs/status,verbs=patch
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=omniconfigs/finalizers,verbs=update
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omnicontrolplanes,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=*,verbs=get;list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete

// byKey indexes OmniConfigs by everything whose change concerns them.
const byKey = "omniconfig.key"

func machineKey(name string) string { return "Machine/" + name }
func clusterKey(name string) string { return "Cluster/" + name }
func secretKey(name string) string  { return "Secret/" + name }

// Watched returns the Omni resources that the controller reads.
func Watched() []resource.Kind {
	return []resource.Kind{
		omni.KindOf[*omnires.MachineStatus](),
		omni.KindOf[*omnires.MachineSetNode](),
		omni.KindOf[*siderolink.Link](),
	}
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, pool *omni.Pool, options provider.Options) error {
	writes := provider.TrackWrites(mgr.GetClient())
	r := &reconciler{
		client:  writes,
		writes:  writes,
		cache:   mgr.GetCache(),
		live:    mgr.GetAPIReader(),
		secrets: connection.NewSecretReader(mgr),
		events:  mgr.GetEventRecorder("omniconfig"),
		pool:    pool,
		options: options,
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &bootstrapv1.OmniConfig{}, byKey, keysOf); err != nil {
		return err
	}
	log := mgr.GetLogger()
	byName := func(key func(string) string) handler.EventHandler {
		return r.enqueue(func(obj client.Object) string { return key(obj.GetName()) })
	}
	controller, err := ctrl.NewControllerManagedBy(mgr).
		For(&bootstrapv1.OmniConfig{}, builder.WithPredicates(predicates.ResourceHasFilterLabel(mgr.GetScheme(), log, options.WatchFilter))).
		WithOptions(options.Controller()).
		WatchesMetadata(&corev1.Secret{}, byName(secretKey)).
		Watches(&clusterv1.Machine{}, byName(machineKey), builder.WithPredicates(machineChanged)).
		Watches(&clusterv1.Cluster{}, byName(clusterKey), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&controlplanev1.OmniControlPlane{}, r.enqueue(func(obj client.Object) string { return clusterKey(ownership.ClusterName(obj)) }),
			builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}))).
		WatchesRawSource(pool.Source(r.configsOfSubjects)).
		Build(r)
	r.infrastructure = &external.ObjectTracker{Controller: controller, Cache: mgr.GetCache(), Scheme: mgr.GetScheme(), PredicateLogger: &log}
	return errors.Join(err, r.setupTemplates(mgr))
}

// machineChanged drops the many updates of a Machine's status, of which only the Node's name is read.
var machineChanged = predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, predicate.LabelChangedPredicate{},
	predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*clusterv1.Machine).Status.NodeRef != e.ObjectNew.(*clusterv1.Machine).Status.NodeRef
	}})

func keysOf(obj client.Object) []string {
	config, ok := obj.(*bootstrapv1.OmniConfig)
	if !ok {
		return nil
	}
	return []string{
		machineKey(machineNameOf(config)),
		clusterKey(ownership.ClusterName(config)),
		secretKey(config.Name),
		secretKey(config.Spec.JoinTokenSecretRef.Name),
		omni.MachineSubject(config.Status.Machine.ID),
	}
}

func machineNameOf(obj client.Object) string {
	return ownership.OwnerName(obj, "Machine")
}

func (r *reconciler) enqueue(keyOf func(client.Object) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return r.configsWithKey(ctx, obj.GetNamespace(), keyOf(obj))
	})
}

func (r *reconciler) configsOfSubjects(ctx context.Context, conn client.ObjectKey, subjects []string) []ctrl.Request {
	if len(subjects) == 0 {
		return connection.RequestsOfUsers(ctx, r.client, &bootstrapv1.OmniConfigList{}, conn)
	}
	var requests []ctrl.Request
	for _, subject := range subjects {
		requests = append(requests, r.configsWithKey(ctx, conn.Namespace, subject)...)
	}
	return requests
}

func (r *reconciler) configsWithKey(ctx context.Context, namespace, key string) []ctrl.Request {
	configs := &bootstrapv1.OmniConfigList{}
	err := r.client.List(ctx, configs, client.InNamespace(namespace), client.MatchingFields{byKey: key}, client.UnsafeDisableDeepCopy)
	requests := make([]ctrl.Request, len(configs.Items))
	for i := range configs.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&configs.Items[i])
	}
	return connection.OrLog(ctx, requests, err)
}
