package opennebula

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulaclusters,verbs=patch

// clusterReconciler keeps what the machines of an OpenNebulaCluster share, and removes it after them.
type clusterReconciler struct {
	client   client.Client
	live     client.Reader
	pool     *sessionPool
	images   *imageImporter
	timing   Timing
	options  provider.Options
	memories clusterMemories
}

// clusterPass is one reconcile of one OpenNebulaCluster.
type clusterPass struct {
	*clusterReconciler
	infra *infrav1.OpenNebulaCluster
	// cluster is nil before a Cluster has claimed the object, and once that is gone.
	cluster *clusterv1.Cluster
	mem     *clusterMemory
	// cloud is set by look.
	cloud view
}

func (r *clusterReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	infra := &infrav1.OpenNebulaCluster{}
	if err := r.client.Get(ctx, req.NamespacedName, infra); err != nil {
		if apierrors.IsNotFound(err) {
			r.memories.Forget(req.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !r.options.Watches(infra) || (apiobject.IsDeleting(infra) && !controllerutil.ContainsFinalizer(infra, infrav1.OpenNebulaClusterFinalizer)) {
		return ctrl.Result{}, nil
	}
	p := &clusterPass{clusterReconciler: r, infra: infra}
	if annotations.IsExternallyManaged(infra) {
		// Whatever was made before the annotation came is now the other manager's.
		r.memories.Forget(req.NamespacedName)
		return progress.Result(p.dropFinalizer(ctx))
	}
	stored := infra.Status.DeepCopy()
	var err error
	if p.cluster, err = ownership.ClusterOf(ctx, r.client, infra); err != nil {
		return ctrl.Result{}, err
	}
	if handsOff, err := ownership.HandsOff(ctx, r.client, p.cluster, infra); handsOff {
		// Another manager may act for the cluster meanwhile, so what this one has seen no longer counts.
		r.memories.Forget(req.NamespacedName)
		return progress.Result(err)
	}
	if err := p.claim(ctx); err != nil {
		return progress.Result(client.IgnoreNotFound(err))
	}
	p.mem = r.memories.of(infra)
	p.mem.heedRetry(p.cluster)

	var outcome error
	if !apiobject.IsDeleting(infra) {
		outcome = p.converge(ctx)
	} else if outcome = p.dismantle(ctx); outcome == nil {
		return progress.Result(p.dropFinalizer(ctx))
	}
	reportReady(infra, clusterv1.ReadyReason, outcome)
	return progress.Result(outcome, progress.SaveLocked(ctx, r.client, infra, &infra.Status, stored))
}

func (p *clusterPass) mark() string { return ownership.Mark(p.infra, p.infra.Spec.OwnerID) }

// claim stores the finalizer and the owner ID, which must both precede the first remote effect.
func (p *clusterPass) claim(ctx context.Context) error {
	return p.save(ctx, func() {
		controllerutil.AddFinalizer(p.infra, infrav1.OpenNebulaClusterFinalizer)
		if p.infra.Spec.OwnerID == "" {
			p.infra.Spec.OwnerID = ownership.NewID()
		}
	})
}

func (p *clusterPass) dropFinalizer(ctx context.Context) error {
	return client.IgnoreNotFound(p.save(ctx, func() { controllerutil.RemoveFinalizer(p.infra, infrav1.OpenNebulaClusterFinalizer) }))
}

// save writes a change to metadata or spec. It fails on a stale object, so nothing is decided twice.
func (p *clusterPass) save(ctx context.Context, change func()) error {
	return p.patch(ctx, change, apiobject.LockedTo)
}

// patch keeps the status that the pass has worked out so far.
func (p *clusterPass) patch(ctx context.Context, change func(), from func(client.Object) client.Patch) error {
	status := p.infra.Status.DeepCopy()
	err := apiobject.Edit(ctx, p.client, p.infra, change, from)
	p.infra.Status = *status
	return err
}
