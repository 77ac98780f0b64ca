package openchami

import (
	"context"

	"k8s.io/utils/ptr"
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
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// clusterReconciler publishes an OpenCHAMICluster's failure domains and the health of its inventory.
// A cluster makes nothing in OpenCHAMI, so it needs no finalizer.
type clusterReconciler struct {
	client  client.Client
	pool    *sessionPool
	options provider.Options
}

func (r *clusterReconciler) setup(mgr ctrl.Manager) error {
	itsInfrastructure := util.ClusterToInfrastructureMapFunc(context.Background(), infrav1.GroupVersion.WithKind(clusterKind), r.client, &infrav1.OpenCHAMICluster{})
	users := func(ctx context.Context, conn client.ObjectKey, _ []string) []ctrl.Request {
		return connection.RequestsOfUsers(ctx, r.client, &infrav1.OpenCHAMIClusterList{}, conn)
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.OpenCHAMICluster{}).
		WithOptions(r.options.Controller()).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(itsInfrastructure), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(r.pool.Source(users)).
		Complete(r)
}

func (r *clusterReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	infra := &infrav1.OpenCHAMICluster{}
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
	var inventory *chami.Inventory
	var outcome error = progress.Waitf(infrav1.WaitingForOwnerReason, "no Cluster names this object in spec.infrastructureRef yet")
	if owner != nil {
		_, inventory, outcome = look(ctx, r.pool, infra)
	}
	setClusterStatus(infra, inventory, outcome)
	return progress.Result(outcome, progress.Save(ctx, r.client, before, infra))
}

// setClusterStatus takes an inventory only if the outcome is nil.
func setClusterStatus(infra *infrav1.OpenCHAMICluster, inventory *chami.Inventory, outcome error) {
	infra.Status.FailureDomains = nil
	for _, domain := range infra.Spec.FailureDomains {
		infra.Status.FailureDomains = append(infra.Status.FailureDomains,
			clusterv1.FailureDomain{Name: domain.Name, ControlPlane: new(ptr.Deref(domain.ControlPlane, true))})
	}
	reportReady(infra, clusterv1.ReadyReason, outcome)
	if outcome != nil {
		return
	}
	infra.Status.Initialization.Provisioned = new(true)
	var uncleared error
	if xnames := nodepool.Quarantined(inventory); len(xnames) > 0 {
		uncleared = progress.Waitf(infrav1.WipeUnconfirmedReason,
			"out of the pool for want of a confirmed wipe: %s; wipe such a node, then delete its group %s in SMD", progress.List(xnames), nodepool.Label("<xname>"))
	}
	progress.Report(infra, infrav1.NodesClearedCondition, infrav1.NoQuarantineReason, uncleared)
}

const clusterKind = "OpenCHAMICluster"

// infrastructureOf returns the Cluster's OpenCHAMICluster, or nil if it has none.
func infrastructureOf(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster) (*infrav1.OpenCHAMICluster, error) {
	if cluster == nil || cluster.Spec.InfrastructureRef.APIGroup != infrav1.GroupVersion.Group || cluster.Spec.InfrastructureRef.Kind != clusterKind {
		return nil, nil
	}
	return apiobject.Find[infrav1.OpenCHAMICluster](ctx, reader, cluster.Namespace, cluster.Spec.InfrastructureRef.Name)
}
