package omni

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// clusterReconciler reports an OmniCluster ready as soon as a Cluster has it.
type clusterReconciler struct {
	client  client.Client
	options provider.Options
}

func (r *clusterReconciler) setup(mgr ctrl.Manager) error {
	itsOmniCluster := util.ClusterToInfrastructureMapFunc(context.Background(), infrav1.GroupVersion.WithKind("OmniCluster"), r.client, &infrav1.OmniCluster{})
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.OmniCluster{}).
		WithOptions(r.options.Controller()).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(itsOmniCluster), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(r)
}

func (r *clusterReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	infra := &infrav1.OmniCluster{}
	err := r.client.Get(ctx, req.NamespacedName, infra)
	if err != nil || !r.options.Watches(infra) || annotations.IsExternallyManaged(infra) || apiobject.IsDeleting(infra) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := infra.DeepCopy()
	owner, err := ownership.ClusterOf(ctx, r.client, infra)
	if err != nil {
		return ctrl.Result{}, err
	}
	if stop, err := ownership.HandsOff(ctx, r.client, owner, infra); stop {
		return progress.Result(err)
	}
	var outcome error
	if owner == nil {
		outcome = progress.Waitf(infrav1.WaitingForOwnerReason, "no Cluster names this object in spec.infrastructureRef yet")
	} else {
		infra.Status.Initialization.Provisioned = new(true)
	}
	progress.Report(infra, clusterv1.ReadyCondition, clusterv1.ReadyReason, outcome)
	return progress.Result(progress.Save(ctx, r.client, before, infra))
}
