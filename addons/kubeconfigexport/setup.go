package kubeconfigexport

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=kubeconfigexports,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=kubeconfigexports/status,verbs=patch
// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=kubeconfigexports/finalizers,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omnicontrolplanes;omniconnections,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Indexes of KubeconfigExports, by the names in their spec.
const (
	byCluster = "kubeconfigexport.cluster"
	bySecret  = "kubeconfigexport.secret"
)

// Setup adds the controller to the manager. The scheme must have the control-plane provider's kinds; the API server need not.
func Setup(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
	return setup(ctx, mgr, options, clock.RealClock{})
}

func setup(ctx context.Context, mgr ctrl.Manager, options provider.Options, clock clock.PassiveClock) error {
	r := &reconciler{
		client:  mgr.GetClient(),
		live:    mgr.GetAPIReader(),
		secrets: connection.NewSecretReader(mgr),
		events:  mgr.GetEventRecorder("kubeconfigexport"),
		clock:   clock,
		options: options,
	}
	index := func(name string, value func(addonsv1.KubeconfigExportSpec) []string) error {
		return mgr.GetFieldIndexer().IndexField(ctx, &addonsv1.KubeconfigExport{}, name, func(obj client.Object) []string {
			return value(obj.(*addonsv1.KubeconfigExport).Spec)
		})
	}
	controller, err := ctrl.NewControllerManagedBy(mgr).
		For(&addonsv1.KubeconfigExport{}).
		WithOptions(options.Controller()).
		Watches(&clusterv1.Cluster{}, r.exportsNaming(byCluster)).
		WatchesMetadata(&corev1.Secret{}, r.exportsNaming(bySecret)).
		Build(r)
	late, lateErr := newLateManager(mgr)
	r.backEnd = &backEnd{manager: late, controller: controller}
	return errors.Join(err, lateErr,
		index(byCluster, clustersOf),
		index(bySecret, func(spec addonsv1.KubeconfigExportSpec) []string { return []string{spec.TargetSecretRef.Name} }),
	)
}

// clustersOf includes the Cluster that would keep the Secret's name for itself, as its deletion frees the name.
func clustersOf(spec addonsv1.KubeconfigExportSpec) []string {
	if keeper, _, err := secret.ParseSecretName(spec.TargetSecretRef.Name); err == nil {
		return []string{spec.ClusterRef.Name, keeper}
	}
	return []string{spec.ClusterRef.Name}
}

func (r *reconciler) exportsNaming(index string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return exportsWith(ctx, r.client, obj.GetNamespace(), index, obj.GetName())
	})
}

func exportsWith(ctx context.Context, cache client.Reader, namespace, index, name string) []ctrl.Request {
	return connection.Requests(ctx, cache, &addonsv1.KubeconfigExportList{}, client.InNamespace(namespace), client.MatchingFields{index: name})
}
