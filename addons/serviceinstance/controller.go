package serviceinstance

import (
	"cmp"
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/workload"
)

type reconciler struct {
	client      client.Client
	cache, live client.Reader
	secrets     *connection.SecretReader
	events      events.EventRecorder
	pool        *workload.Pool
	options     provider.Options
	pace        pace
	turns       turns
	// placing lets each new instance see where the one before it went.
	placing sync.Mutex
	// sharing keeps two instances from making or changing a shared chart's release at once.
	sharing sync.Mutex
}

// pass holds what one reconcile has read.
type pass struct {
	instance *addonsv1.ServiceInstance
	id, mark string
	// record is nil before the instance is placed, and while lost says why a placed one has none.
	record *servicerecord.Record
	lost   error
	// stored is the record's Secret as it was last read or written.
	stored *corev1.Secret
	// cluster is nil if the record names none that exists.
	cluster *clusterv1.Cluster
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	instance, err := r.fetch(ctx, req.NamespacedName)
	if err != nil || !r.options.Watches(instance) || ownership.MovedAway(instance) || released(instance) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if place := placeOf(instance); instance.Status.ClusterName != "" {
		if !r.turns.take(place) {
			return ctrl.Result{RequeueAfter: nextTurn}, nil
		}
		defer r.turns.give(place)
	}
	p, err := r.observe(ctx, instance)
	if err != nil {
		return ctrl.Result{}, err
	}
	labelled := addonref.LabelForMove(ctx, r.cache, r.client, instance.Namespace, sourcesOf(instance))
	before := instance.Status.DeepCopy()
	if stop, err := ownership.HandsOff(ctx, r.client, p.cluster, instance); stop {
		return progress.Result(progress.IgnoreGone(err), labelled, &progress.Wait{Retry: r.pace.settled})
	}

	var outcomes []error
	switch {
	case !instance.DeletionTimestamp.IsZero():
		removed := r.remove(ctx, p)
		if removed == nil {
			return ctrl.Result{}, nil
		}
		outcomes = r.reportRemoval(p, removed)
	case instance.Spec.OwnerID == "" || !controllerutil.ContainsFinalizer(instance, addonsv1.ServiceInstanceFinalizer):
		return progress.Result(r.claim(ctx, instance), labelled)
	default:
		accepted, available := r.serve(ctx, p)
		outcomes = r.report(p, accepted, available)
	}
	return progress.Result(append(outcomes, labelled, progress.SaveLocked(ctx, r.client, instance, &instance.Status, before))...)
}

// fetch reads an instance that is being deleted from the API server: its policy may be younger than the cache.
func (r *reconciler) fetch(ctx context.Context, key client.ObjectKey) (*addonsv1.ServiceInstance, error) {
	instance := &addonsv1.ServiceInstance{}
	if err := r.client.Get(ctx, key, instance); err != nil || instance.DeletionTimestamp.IsZero() {
		return instance, err
	}
	instance = &addonsv1.ServiceInstance{}
	return instance, r.live.Get(ctx, key, instance)
}

// claim stores the finalizer and the owner ID, which must both precede the first effect.
func (r *reconciler) claim(ctx context.Context, instance *addonsv1.ServiceInstance) error {
	return client.IgnoreNotFound(r.amend(ctx, instance, func(changed *addonsv1.ServiceInstance) {
		controllerutil.AddFinalizer(changed, addonsv1.ServiceInstanceFinalizer)
		changed.Spec.OwnerID = cmp.Or(changed.Spec.OwnerID, ownership.NewID())
	}))
}

// serve returns the outcomes behind the Accepted and the Available condition.
func (r *reconciler) serve(ctx context.Context, p *pass) (accepted, available error) {
	if p.lost != nil {
		return p.lost, p.lost
	}
	wanted, accepted := r.accept(ctx, p)
	if err := r.confirmFirstOrder(ctx, p); err != nil {
		if accepted = err; p.record != nil {
			return err, err
		}
	}
	if p.record == nil {
		return accepted, progress.Waitf(addonsv1.NotPlacedReason, "no order has been accepted yet")
	}
	if err := r.markPlaced(ctx, p); err != nil {
		return accepted, err
	}
	if accepted != nil {
		if wanted, available = r.recall(ctx, p); available != nil {
			return accepted, available
		}
	}
	accepted = cmp.Or(accepted, r.publishPasswords(ctx, p, wanted.values.Passwords()))
	describe(&p.instance.Status, wanted)
	// Turns go by the status, which a new or moved instance gets only from this pass.
	if name := p.record.Cluster.Name; p.instance.Status.ClusterName != name {
		return accepted, progress.Waitf(addonsv1.ReconcilingReason, "waiting for a first look at Cluster %s", name).RetryAfter(nextTurn)
	}
	return accepted, redact(wanted.rendered, r.deliver(ctx, p, wanted))
}

// amend writes a change to metadata or spec, and keeps the status in memory. It fails on a stale object, so
// nothing is decided twice.
func (r *reconciler) amend(ctx context.Context, instance *addonsv1.ServiceInstance, change func(*addonsv1.ServiceInstance)) error {
	changed := instance.DeepCopy()
	if change(changed); equality.Semantic.DeepEqual(instance, changed) {
		return nil
	}
	if err := r.client.Patch(ctx, changed, apiobject.LockedTo(instance)); err != nil {
		return err
	}
	instance.ObjectMeta, instance.Spec = changed.ObjectMeta, changed.Spec
	return nil
}

func released(instance *addonsv1.ServiceInstance) bool {
	return !instance.DeletionTimestamp.IsZero() && !controllerutil.ContainsFinalizer(instance, addonsv1.ServiceInstanceFinalizer)
}
