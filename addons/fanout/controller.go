package fanout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/workload"
)

const defaultSyncInterval = 5 * time.Minute

type reconciler[O Object] struct {
	kind        Kind[O]
	client      client.Client
	cache, live client.Reader
	pool        *workload.Pool
	jobs        *runner
	turns       *turns
	blocking    sync.RWMutex
	options     provider.Options
}

// Reconcile implements reconcile.Reconciler. It makes no call to a workload cluster.
func (r *reconciler[O]) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	obj := r.kind.New()
	err := r.client.Get(ctx, req.NamespacedName, obj)
	if apierrors.IsNotFound(err) || (err == nil && (!r.options.Watches(obj) || ownership.MovedAway(obj))) {
		r.jobs.keepOnly(req.NamespacedName, nil)
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	if wrote, err := r.unblockMove(ctx, obj); wrote {
		return progress.Result(err)
	}
	if released(obj) {
		r.jobs.keepOnly(req.NamespacedName, nil)
		return ctrl.Result{}, nil
	}
	clusters, err := r.clustersAround(ctx, obj)
	if err != nil {
		return ctrl.Result{}, err
	}
	labelled := addonref.LabelForMove(ctx, r.cache, r.client, obj.GetNamespace(), r.sourcesOf(obj))
	before := copyOf(obj)
	if stop, err := ownership.HandsOff(ctx, r.client, namedCluster(obj, clusters), obj); stop {
		return progress.Result(progress.IgnoreGone(err), labelled)
	}
	if obj.GetDeletionTimestamp().IsZero() && (obj.Delivery().OwnerID == "" || !controllerutil.ContainsFinalizer(obj, addonsv1.DeliveryFinalizer)) {
		return progress.Result(r.claim(ctx, obj), labelled)
	}

	outcomes := r.deliver(ctx, obj, clusters)
	if !released(obj) && !equality.Semantic.DeepEqual(before.DeliveryStatus(), obj.DeliveryStatus()) {
		outcomes = append(outcomes, r.saveStatus(ctx, before, obj))
	}
	return progress.Result(append(outcomes, labelled)...)
}

// clustersAround lists the namespace's Clusters, which must not be changed. Their absence can let go of a finalizer,
// so during a deletion the cache is not believed.
func (r *reconciler[O]) clustersAround(ctx context.Context, obj O) ([]clusterv1.Cluster, error) {
	reader := r.cache
	if !obj.GetDeletionTimestamp().IsZero() {
		reader = r.live
	}
	list := &clusterv1.ClusterList{}
	if err := reader.List(ctx, list, client.InNamespace(obj.GetNamespace()), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing Clusters: %w", err)
	}
	return list.Items, nil
}

func namedCluster(obj Object, clusters []clusterv1.Cluster) *clusterv1.Cluster {
	i := slices.IndexFunc(clusters, func(cluster clusterv1.Cluster) bool { return cluster.Name == obj.Delivery().ClusterRef.Name })
	if i < 0 {
		return nil
	}
	return &clusters[i]
}

// claim stores the finalizer and the owner ID, which must both precede the first remote effect.
func (r *reconciler[O]) claim(ctx context.Context, obj O) error {
	before := copyOf(obj)
	controllerutil.AddFinalizer(obj, addonsv1.DeliveryFinalizer)
	obj.Delivery().OwnerID = cmp.Or(obj.Delivery().OwnerID, ownership.NewID())
	return r.save(ctx, before, obj)
}

// deliver moves each cluster a step on, stores the record, and sets obj's status.
func (r *reconciler[O]) deliver(ctx context.Context, obj O, clusters []clusterv1.Cluster) []error {
	targets, err := recordOf(obj)
	var steps []step
	if err == nil {
		steps, err = plan(*obj.Delivery(), !obj.GetDeletionTimestamp().IsZero(), targets, clusters)
	}
	if err != nil {
		progress.Report(obj, clusterv1.ReadyCondition, clusterv1.ReadyReason, err)
		return []error{err}
	}
	snapshot := copyOf(obj)
	pass := r.advance(ctx, snapshot, steps, targets)
	summarise(obj, pass.listed, pass.unprepared)

	stored := copyOf(snapshot)
	if err := targets.writeTo(stored); err != nil {
		return []error{err}
	}
	if len(targets) == 0 && !obj.GetDeletionTimestamp().IsZero() {
		controllerutil.RemoveFinalizer(stored, addonsv1.DeliveryFinalizer)
		controllerutil.RemoveFinalizer(obj, addonsv1.DeliveryFinalizer)
	}
	if released(stored) || stored.GetAnnotations()[addonsv1.TargetsAnnotation] != snapshot.GetAnnotations()[addonsv1.TargetsAnnotation] {
		return append(pass.outcomes, r.save(ctx, snapshot, stored))
	}
	return pass.outcomes
}

// save writes a change to metadata or spec. It fails on a stale object, so nothing is decided twice.
func (r *reconciler[O]) save(ctx context.Context, before, after O) error {
	return client.IgnoreNotFound(r.client.Patch(ctx, after, apiobject.LockedTo(before)))
}

func (r *reconciler[O]) saveStatus(ctx context.Context, before, after O) error {
	return client.IgnoreNotFound(r.client.Status().Patch(ctx, after, client.MergeFrom(before)))
}

// released reports whether the object is being deleted and needs nothing more from us.
func released(obj Object) bool {
	return !obj.GetDeletionTimestamp().IsZero() && !controllerutil.ContainsFinalizer(obj, addonsv1.DeliveryFinalizer)
}

func copyOf[O Object](obj O) O { return obj.DeepCopyObject().(O) }
