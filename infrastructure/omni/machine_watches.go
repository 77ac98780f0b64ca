package omni

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/ownership"
)

const (
	// byConcern indexes OmniMachines by everything whose change concerns them.
	byConcern = "omnimachine.concern"
	// anyChange is the concern of a machine whose host has yet to join, as any host may become its own.
	anyChange = "*"
)

func clusterConcern(name string) string { return "Cluster/" + name }

func concernsOf(obj client.Object) []string {
	m, ok := obj.(*infrav1.OmniMachine)
	if !ok {
		return nil
	}
	concerns := []string{clusterConcern(ownership.ClusterName(m)), omni.MachineSubject(m.Spec.ReservedID)}
	if !settled(m.Spec) {
		concerns = append(concerns, anyChange)
	}
	return concerns
}

func (r *machineReconciler) setup(ctx context.Context, mgr ctrl.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &infrav1.OmniMachine{}, byConcern, concernsOf); err != nil {
		return err
	}
	inCluster := func(nameOf func(client.Object) string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
			return r.concernedBy(ctx, obj.GetNamespace(), clusterConcern(nameOf(obj)))
		})
	}
	specOrLabels := builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{}))
	itsOmniMachine := util.MachineToInfrastructureMapFunc(infrav1.GroupVersion.WithKind(infrav1.OmniMachineKind))
	itsOwnAndSuccessors := func(ctx context.Context, machine client.Object) []ctrl.Request {
		requests := itsOmniMachine(ctx, machine)
		if apiobject.IsDeleting(machine) {
			requests = append(requests, r.concernedBy(ctx, machine.GetNamespace(), anyChange)...)
		}
		return requests
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.OmniMachine{}).
		WithOptions(r.options.Controller()).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(itsOwnAndSuccessors)).
		Watches(&clusterv1.Cluster{}, inCluster(client.Object.GetName), specOrLabels).
		Watches(&controlplanev1.OmniControlPlane{}, inCluster(func(obj client.Object) string { return ownership.ClusterName(obj) }), specOrLabels).
		WatchesRawSource(r.pool.Source(r.machinesOfSubjects)).
		Complete(r)
}

func (r *machineReconciler) machinesOfSubjects(ctx context.Context, conn client.ObjectKey, subjects []string) []ctrl.Request {
	if len(subjects) == 0 {
		return connection.RequestsOfUsers(ctx, r.client, &infrav1.OmniMachineList{}, conn)
	}
	requests := r.concernedBy(ctx, conn.Namespace, anyChange)
	for _, subject := range subjects {
		requests = append(requests, r.concernedBy(ctx, conn.Namespace, subject)...)
	}
	return requests
}

func (r *machineReconciler) concernedBy(ctx context.Context, namespace, concern string) []ctrl.Request {
	return connection.Requests(ctx, r.client, &infrav1.OmniMachineList{}, client.InNamespace(namespace), client.MatchingFields{byConcern: concern})
}
