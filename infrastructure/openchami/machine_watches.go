package openchami

import (
	"cmp"
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/nodepool"
)

const (
	nodeIndex = "omnebula.node"
	// noNode is the index's value for the machines that look for one.
	noNode = "none"
)

// machineChanged drops the status updates of a Machine, except the one that gives it a Node.
var machineChanged = predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{},
	predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, wasMachine := e.ObjectOld.(*clusterv1.Machine)
		after, isMachine := e.ObjectNew.(*clusterv1.Machine)
		return wasMachine && isMachine && before.Status.NodeRef != after.Status.NodeRef
	}})

var clusterChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, wasCluster := e.ObjectOld.(*clusterv1.Cluster)
	after, isCluster := e.ObjectNew.(*clusterv1.Cluster)
	return wasCluster && isCluster && (before.Generation != after.Generation || infrastructureProvisioned(before) != infrastructureProvisioned(after))
}}

func (r *machineReconciler) setup(ctx context.Context, mgr ctrl.Manager) error {
	err := mgr.GetFieldIndexer().IndexField(ctx, &infrav1.OpenCHAMIMachine{}, nodeIndex, func(obj client.Object) []string {
		if m, ok := obj.(*infrav1.OpenCHAMIMachine); ok {
			return []string{cmp.Or(string(m.Spec.Allocation.Xname), noNode)}
		}
		return nil
	})
	if err != nil {
		return err
	}
	itsMachines := func(ctx context.Context, cluster client.Object) []ctrl.Request {
		return r.machinesMatching(ctx, cluster.GetNamespace(), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.GetName()})
	}
	seekers := func(ctx context.Context, infra client.Object) []ctrl.Request {
		return r.machinesMatching(ctx, infra.GetNamespace(), client.MatchingFields{nodeIndex: noNode})
	}
	itsInfrastructure := util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind("OpenCHAMIMachine"))
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.OpenCHAMIMachine{}).
		WithOptions(r.options.Controller()).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(itsInfrastructure), builder.WithPredicates(machineChanged)).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(itsMachines), builder.WithPredicates(clusterChanged)).
		Watches(&infrav1.OpenCHAMICluster{}, handler.EnqueueRequestsFromMapFunc(seekers), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(r.pool.Source(r.machinesConcerned)).
		Complete(r)
}

// machinesConcerned maps changed nodes and claims to their machines, and to those that still look for a node.
func (r *machineReconciler) machinesConcerned(ctx context.Context, conn client.ObjectKey, subjects []string) []ctrl.Request {
	if len(subjects) == 0 {
		return connection.RequestsOfUsers(ctx, r.client, &infrav1.OpenCHAMIMachineList{}, conn)
	}
	requests := r.machinesMatching(ctx, conn.Namespace, client.MatchingFields{nodeIndex: noNode})
	for _, subject := range subjects {
		xname, _ := nodepool.ClaimedNode(subject)
		requests = append(requests, r.machinesMatching(ctx, conn.Namespace, client.MatchingFields{nodeIndex: xname})...)
	}
	return requests
}

func (r *machineReconciler) machinesMatching(ctx context.Context, namespace string, selector client.ListOption) []ctrl.Request {
	return connection.Requests(ctx, r.client, &infrav1.OpenCHAMIMachineList{}, client.InNamespace(namespace), selector)
}
