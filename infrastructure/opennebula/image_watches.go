package opennebula

import (
	"context"
	"errors"
	"net/http"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulaimages,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulaimages/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulamachinetemplates,verbs=get;list;watch

const (
	factoryTimeout = 10 * time.Second
	maxDoubts      = 64
)

func setupImages(_ context.Context, mgr ctrl.Manager, pool *sessionPool, options provider.Options, timing Timing) (*imageImporter, error) {
	r := &imageImporter{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), pool: pool, options: options, timing: timing,
		factory: &http.Client{Timeout: factoryTimeout}, doubts: make(chan event.GenericEvent, maxDoubts),
	}
	imagesOfNamespace := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		var list infrav1.OpenNebulaImageList
		err := r.client.List(ctx, &list, client.InNamespace(obj.GetNamespace()), client.UnsafeDisableDeepCopy)
		requests := make([]ctrl.Request, len(list.Items))
		for i := range list.Items {
			requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
		}
		return connection.OrLog(ctx, requests, err)
	})
	healthChanged := func(ctx context.Context, conn client.ObjectKey, labels []string) []ctrl.Request {
		if len(labels) > 0 {
			return nil
		}
		return connection.RequestsOfUsers(ctx, r.client, &infrav1.OpenNebulaImageList{}, conn)
	}
	// A new user asks for its image by itself.
	changedOrGone := builder.WithPredicates(predicate.GenerationChangedPredicate{}, predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }})
	return r, errors.Join(
		pool.Guard(mgr, &infrav1.OpenNebulaImage{}, func() client.ObjectList { return &infrav1.OpenNebulaImageList{} }),
		ctrl.NewControllerManagedBy(mgr).
			For(&infrav1.OpenNebulaImage{}).
			WithOptions(r.pace.Apply(options.Controller())).
			Watches(&clusterv1.Cluster{}, imagesOfNamespace, builder.WithPredicates(clusterGateChanged)).
			Watches(&infrav1.OpenNebulaCluster{}, imagesOfNamespace, changedOrGone).
			Watches(&infrav1.OpenNebulaMachine{}, imagesOfNamespace, changedOrGone).
			Watches(&infrav1.OpenNebulaMachineTemplate{}, imagesOfNamespace, changedOrGone).
			WatchesRawSource(pool.Source(healthChanged)).
			WatchesRawSource(source.Channel(r.doubts, &handler.EnqueueRequestForObject{})).
			Complete(r),
	)
}

// doubt has a ready image looked at again. A doubt that finds no room comes back with its machine's next try.
func (r *imageImporter) doubt(img *infrav1.OpenNebulaImage) {
	r.memoryOf(img).doubted.Store(true)
	select {
	case r.doubts <- event.GenericEvent{Object: img}:
	default:
	}
}

// waitingMachines maps an image to the machines of its connection that have no VM yet.
func (r *imageImporter) waitingMachines() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		img, ok := obj.(*infrav1.OpenNebulaImage)
		if !ok {
			return nil
		}
		return connection.RequestsWhere(ctx, r.client, &infrav1.OpenNebulaMachineList{}, img.Namespace, func(m *infrav1.OpenNebulaMachine) bool {
			return m.Spec.ProviderID == "" && m.ConnectionName() == img.ConnectionName()
		})
	})
}
