package opennebula

import (
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/ownership"
)

func (r *clusterReconciler) setup(mgr ctrl.Manager) error {
	clusterToInfrastructure := func(_ context.Context, obj client.Object) []ctrl.Request {
		if cluster, ok := obj.(*clusterv1.Cluster); ok {
			if key, ours := openNebulaClusterOf(cluster); ours {
				return []ctrl.Request{{NamespacedName: key}}
			}
		}
		return nil
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.OpenNebulaCluster{}).
		WithOptions(r.options.Controller()).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(clusterToInfrastructure), builder.WithPredicates(clusterGateChanged)).
		Watches(&infrav1.OpenNebulaMachine{}, handler.EnqueueRequestsFromMapFunc(r.clustersFollowing)).
		WatchesRawSource(r.pool.Source(r.clustersConcerned)).
		Complete(r)
}

// clustersFollowing maps a machine to its cluster, if that has it as a backend or waits for it to go.
func (r *clusterReconciler) clustersFollowing(ctx context.Context, machine client.Object) []ctrl.Request {
	return r.clustersWhere(ctx, machine.GetNamespace(), func(infra *infrav1.OpenNebulaCluster) bool {
		return ownership.ClusterName(infra) == ownership.ClusterName(machine) &&
			(apiobject.IsDeleting(infra) || (infra.Spec.LoadBalancer != nil && isBackend(machine)))
	})
}

// clustersConcerned maps the labels of changed VMs to the clusters whose routers they belong to.
func (r *clusterReconciler) clustersConcerned(ctx context.Context, conn client.ObjectKey, labels []string) []ctrl.Request {
	if len(labels) == 0 {
		return connection.RequestsOfUsers(ctx, r.client, &infrav1.OpenNebulaClusterList{}, conn)
	}
	return r.clustersWhere(ctx, conn.Namespace, func(infra *infrav1.OpenNebulaCluster) bool {
		return infra.Spec.Router != nil && slices.Contains(labels, ownership.Mark(infra, infra.Spec.OwnerID))
	})
}

func (r *clusterReconciler) clustersWhere(ctx context.Context, namespace string, wanted func(*infrav1.OpenNebulaCluster) bool) []ctrl.Request {
	return connection.RequestsWhere(ctx, r.client, &infrav1.OpenNebulaClusterList{}, namespace, wanted)
}
