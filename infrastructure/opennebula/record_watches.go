package opennebula

import (
	"context"
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provider"
)

func setupRecords(mgr ctrl.Manager, pool *sessionPool, options provider.Options, timing Timing) error {
	r := &recordReconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), pool: pool, options: options, timing: timing,
		memories: recordMemories{refusals: map[client.ObjectKey]sessionSetback{}},
	}
	r.pace.Least = timing.BusyPoll / 10
	toRecord := handler.EnqueueRequestsFromMapFunc(r.recordOf)
	return ctrl.NewControllerManagedBy(mgr).
		Named("opennebulacluster-record").
		For(&infrav1.OpenNebulaCluster{}).
		WithOptions(r.pace.Apply(options.Controller())).
		Watches(&clusterv1.Cluster{}, toRecord, changesIn(func(c *clusterv1.Cluster) string {
			// The history changes with the state, whichever object is behind that.
			return c.Annotations[controlplanev1.HistoryAnnotation] + reasonsOf(c, clusterv1.ClusterAvailableCondition, clusterv1.ClusterControlPlaneInitializedCondition,
				clusterv1.ClusterControlPlaneAvailableCondition, clusterv1.ClusterRollingOutCondition,
				clusterv1.ClusterScalingUpCondition, clusterv1.ClusterScalingDownCondition)
		})).
		Watches(&clusterv1.MachineDeployment{}, toRecord, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&clusterv1.Machine{}, toRecord, changesIn(func(m *clusterv1.Machine) string {
			return m.Status.NodeRef.Name + reasonsOf(m, clusterv1.MachineNodeReadyCondition)
		})).
		Watches(&infrav1.OpenNebulaMachine{}, toRecord, changesIn(func(m *infrav1.OpenNebulaMachine) string { return reasonsOf(m, clusterv1.ReadyCondition) })).
		Complete(r)
}

// recordOf maps a Cluster, or a part of one, to its OpenNebulaCluster.
func (r *recordReconciler) recordOf(ctx context.Context, obj client.Object) []ctrl.Request {
	cluster, isCluster := obj.(*clusterv1.Cluster)
	if !isCluster {
		// The periodic look makes up for an error.
		if cluster, _ = ownership.ClusterOf(ctx, r.client, obj); cluster == nil {
			return nil
		}
	}
	if key, ours := openNebulaClusterOf(cluster); ours {
		return []ctrl.Request{{NamespacedName: key}}
	}
	return nil
}

// changesIn passes an update only if it changes the spec, or the part of the status that matters.
func changesIn[T client.Object](part func(T) string) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, wasT := e.ObjectOld.(T)
		after, isT := e.ObjectNew.(T)
		return wasT && isT && (before.GetGeneration() != after.GetGeneration() || part(before) != part(after))
	}})
}

func reasonsOf(obj conditions.Getter, types ...string) string {
	reasons := make([]string, len(types))
	for i, conditionType := range types {
		reasons[i] = conditions.GetReason(obj, conditionType)
	}
	return fmt.Sprint(reasons)
}
