package opennebula

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/ownership"
)

const markIndex = "omnebula.mark"

var specOrHooksChanged = predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})

func (r *machineReconciler) setup(ctx context.Context, mgr ctrl.Manager) error {
	err := mgr.GetFieldIndexer().IndexField(ctx, &infrav1.OpenNebulaMachine{}, markIndex, func(obj client.Object) []string {
		if m, ok := obj.(*infrav1.OpenNebulaMachine); ok && m.Spec.OwnerID != "" {
			return []string{markOf(m)}
		}
		return nil
	})
	if err != nil {
		return err
	}
	clusterToMachines := func(ctx context.Context, cluster client.Object) []ctrl.Request {
		return r.machinesMatching(ctx, cluster.GetNamespace(), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.GetName()})
	}
	// A machine that has yet to inherit its connection hears nothing from that.
	toUnconnected := func(ctx context.Context, infra client.Object) []ctrl.Request {
		return connection.RequestsWhere(ctx, r.client, &infrav1.OpenNebulaMachineList{}, infra.GetNamespace(), func(m *infrav1.OpenNebulaMachine) bool {
			return m.ConnectionName() == ""
		})
	}
	machineToInfrastructure := util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind("OpenNebulaMachine"))
	controller, err := ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.OpenNebulaMachine{}).
		WithOptions(r.options.Controller()).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(machineToInfrastructure), builder.WithPredicates(predicate.Or(specOrHooksChanged, nodeJoined))).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(clusterToMachines), builder.WithPredicates(clusterGateChanged)).
		Watches(&infrav1.OpenNebulaCluster{}, handler.EnqueueRequestsFromMapFunc(toUnconnected), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&infrav1.OpenNebulaImage{}, r.images.waitingMachines()).
		WatchesRawSource(r.pool.Source(r.machinesConcerned)).
		Build(r)
	r.claims = &external.ObjectTracker{Controller: controller, Cache: mgr.GetCache(), Scheme: mgr.GetScheme(), PredicateLogger: new(mgr.GetLogger())}
	return err
}

// machinesConcerned maps the labels of changed VMs to their machines, so a change wakes no others.
func (r *machineReconciler) machinesConcerned(ctx context.Context, conn client.ObjectKey, labels []string) []ctrl.Request {
	if len(labels) == 0 {
		return connection.RequestsOfUsers(ctx, r.client, &infrav1.OpenNebulaMachineList{}, conn)
	}
	var requests []ctrl.Request
	for _, label := range labels {
		if ownership.IsMark(label) {
			requests = append(requests, r.machinesMatching(ctx, conn.Namespace, client.MatchingFields{markIndex: label})...)
		}
	}
	return requests
}

func (r *machineReconciler) machinesMatching(ctx context.Context, namespace string, selector client.ListOption) []ctrl.Request {
	return connection.Requests(ctx, r.client, &infrav1.OpenNebulaMachineList{}, client.InNamespace(namespace), selector)
}
