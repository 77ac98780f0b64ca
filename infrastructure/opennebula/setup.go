// Package opennebula holds the controllers that turn Machines into OpenNebula VMs.
package opennebula

import (
	"context"
	"errors"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulaconnections;opennebulamachines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulaclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulaconnections/status;opennebulaclusters/status;opennebulamachines/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machines,verbs=get;list;watch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omnicontrolplanes,verbs=list
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;patch

// Timing holds the controllers' intervals.
type Timing struct {
	one.Timing
	// FirstRetry is the pause after a call that did not get what it wanted. It doubles up to SlowestRetry.
	FirstRetry, SlowestRetry time.Duration
	// Settle is how long OpenNebula may go on serving a create after we stopped listening. Only a list
	// taken later than that shows that the create had no effect.
	Settle time.Duration
}

// DefaultTiming is the timing of a released manager.
var DefaultTiming = Timing{Timing: one.DefaultTiming, FirstRetry: 4 * time.Second, SlowestRetry: 30 * time.Second, Settle: time.Minute}

type sessionPool = connection.Pool[*one.Session]

// Setup adds the controllers of the OpenNebula kinds to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options provider.Options, timing Timing) error {
	pool, err := connection.NewPool(mgr, connection.Kind[*one.Session]{
		Name:      "OpenNebulaConnection",
		SecretKey: "auth",
		New:       func() connection.Object { return &infrav1.OpenNebulaConnection{} },
		NewList:   func() client.ObjectList { return &infrav1.OpenNebulaConnectionList{} },
		Open: func(settings connection.Settings, notify connection.Notify) (*one.Session, error) {
			return one.Open(settings, timing.Timing, notify)
		},
	})
	if err != nil {
		return err
	}
	images, err := setupImages(ctx, mgr, pool, options, timing)
	if err != nil {
		return err
	}
	clusters := &clusterReconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), pool: pool, images: images, options: options, timing: timing}
	writes := provider.TrackWrites(mgr.GetClient())
	machines := &machineReconciler{client: writes, writes: writes, live: mgr.GetAPIReader(), pool: pool, images: images, options: options, timing: timing}
	return errors.Join(
		pool.Manage(mgr),
		pool.Guard(mgr, &infrav1.OpenNebulaCluster{}, func() client.ObjectList { return &infrav1.OpenNebulaClusterList{} }),
		pool.Guard(mgr, &infrav1.OpenNebulaMachine{}, func() client.ObjectList { return &infrav1.OpenNebulaMachineList{} }),
		clusters.setup(mgr),
		machines.setup(ctx, mgr),
		setupNetworkLists(mgr, pool, timing),
		setupImageRetries(mgr, options),
		setupRecords(mgr, pool, options, timing),
		setupMachineTemplates(mgr, pool, options, timing),
	)
}

// clusterGateChanged drops the many status updates of a Cluster that concern nothing here.
var clusterGateChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, wasCluster := e.ObjectOld.(*clusterv1.Cluster)
	after, isCluster := e.ObjectNew.(*clusterv1.Cluster)
	return wasCluster && isCluster && (before.Generation != after.Generation || retryAsked(before, after) ||
		infrastructureProvisioned(before) != infrastructureProvisioned(after))
}}

func infrastructureProvisioned(cluster *clusterv1.Cluster) bool {
	return ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false)
}

// openNebulaClusterOf returns the key of the Cluster's infrastructure, if that is an OpenNebulaCluster.
func openNebulaClusterOf(cluster *clusterv1.Cluster) (client.ObjectKey, bool) {
	ref := cluster.Spec.InfrastructureRef
	return client.ObjectKey{Namespace: cluster.Namespace, Name: ref.Name}, ref.APIGroup == infrav1.GroupVersion.Group && ref.Kind == "OpenNebulaCluster"
}
