package opennebula

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=nodes,verbs=get

// recordReconciler keeps an OpenNebulaCluster's record. It is a controller of its own, so that nothing else waits for it.
type recordReconciler struct {
	client   client.Client
	live     client.Reader
	pool     *sessionPool
	timing   Timing
	options  provider.Options
	memories recordMemories
	pace     provider.Pace
}

// recordPass is one reconcile of one record.
type recordPass struct {
	*recordReconciler
	infra *infrav1.OpenNebulaCluster
	// cluster is nil before a Cluster has claimed the object, and once that is gone.
	cluster *clusterv1.Cluster
	mem     *recordMemory
	// session is set by connect.
	session *one.Session
	// concerned is false while the cluster is too young for a record, or its status too young to be judged.
	concerned bool
}

func (r *recordReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	infra := &infrav1.OpenNebulaCluster{}
	if err := r.client.Get(ctx, req.NamespacedName, infra); err != nil {
		if apierrors.IsNotFound(err) {
			r.memories.Forget(req.NamespacedName)
			r.pace.Forget(req)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	p := &recordPass{recordReconciler: r, infra: infra}
	if !r.options.Watches(infra) || infra.Spec.OwnerID == "" || (apiobject.IsDeleting(infra) && !p.mayExist()) {
		return ctrl.Result{}, nil
	}
	if annotations.IsExternallyManaged(infra) {
		r.memories.Forget(req.NamespacedName)
		return progress.Result(p.setMayExist(ctx, false))
	}
	var err error
	if p.cluster, err = ownership.ClusterOf(ctx, r.client, infra); err != nil {
		return ctrl.Result{}, err
	}
	if ownership.MovedAway(infra) || annotations.HasPaused(infra) || (p.cluster != nil && isPausedCluster(p.cluster)) {
		// Another manager may write the record meanwhile.
		r.memories.Forget(req.NamespacedName)
		return ctrl.Result{}, nil
	}
	p.mem = r.memories.of(infra, r.timing)

	outcome := p.keep(ctx)
	// The control plane is not watched, since its kind need not be installed. Looking again costs OpenNebula nothing.
	lookAgain := (&progress.Wait{}).RetryAfter(2 * r.timing.SlowestRetry)
	return progress.Result(outcome, p.report(ctx, outcome), lookAgain)
}

func (p *recordPass) keep(ctx context.Context) error {
	if apiobject.IsDeleting(p.infra) || (p.cluster != nil && apiobject.IsDeleting(p.cluster)) {
		switch orphaned, err := ownership.Orphaned(ctx, p.live, p.infra); {
		case err != nil:
			return err
		case orphaned && apiobject.IsDeleting(p.infra):
			return p.leave(ctx)
		case orphaned:
			return nil
		case apiobject.IsDeleting(p.infra) && !controllerutil.ContainsFinalizer(p.infra, infrav1.OpenNebulaClusterFinalizer):
			// The record goes last, so that it still leads to whatever a stuck deletion leaves.
			return p.remove(ctx)
		}
	}
	if p.cluster == nil {
		return nil
	}
	return p.update(ctx)
}

func (p *recordPass) report(ctx context.Context, outcome error) error {
	if !p.concerned || isInterim(progress.AsWait(outcome)) || apierrors.IsConflict(outcome) {
		return nil
	}
	before := p.infra.DeepCopy()
	progress.Report(p.infra, infrav1.RecordedCondition, infrav1.RecordedReason, outcome)
	if equality.Semantic.DeepEqual(conditions.Get(before, infrav1.RecordedCondition), conditions.Get(p.infra, infrav1.RecordedCondition)) {
		return nil
	}
	return client.IgnoreNotFound(p.client.Status().Patch(ctx, p.infra, apiobject.LockedTo(before)))
}

func (p *recordPass) mark() string { return ownership.Mark(p.infra, p.infra.Spec.OwnerID) }

func (p *recordPass) mayExist() bool {
	return controllerutil.ContainsFinalizer(p.infra, infrav1.RecordFinalizer)
}

// setMayExist stores or drops the finalizer. It fails on a stale object.
func (p *recordPass) setMayExist(ctx context.Context, may bool) error {
	if may == p.mayExist() {
		return nil
	}
	changed := p.infra.DeepCopy()
	if may {
		controllerutil.AddFinalizer(changed, infrav1.RecordFinalizer)
	} else {
		controllerutil.RemoveFinalizer(changed, infrav1.RecordFinalizer)
	}
	if err := p.client.Patch(ctx, changed, apiobject.LockedTo(p.infra)); err != nil && (may || !apierrors.IsNotFound(err)) {
		return fmt.Errorf("saving the OpenNebulaCluster: %w", err)
	}
	p.infra = changed
	return nil
}

// connect also drops what was learned through another session, which may have been another user's.
func (p *recordPass) connect(ctx context.Context) (err error) {
	if p.session, err = p.pool.For(ctx, p.infra); err != nil {
		if wait := progress.AsWait(err); wait != nil {
			return wait.RetryAfter(p.timing.FirstRetry)
		}
		return err
	}
	if p.mem.session != p.session {
		p.mem.session, p.mem.read, p.mem.document, p.mem.failure = p.session, false, nil, setback{}
	}
	return nil
}

// requireNoDoubt returns a wait while a create that got no answer may still take effect.
func (p *recordPass) requireNoDoubt() error {
	if remaining := time.Until(p.mem.doubtUntil); remaining > 0 {
		return progress.Waitf(infrav1.CreateUnconfirmedReason, "a call to create the record may be unanswered; waiting to see whether it appears").
			RetryAfter(min(remaining, p.timing.FirstRetry*4))
	}
	return nil
}
