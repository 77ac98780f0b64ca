// Package history keeps each Cluster's history in an annotation. It reads only the manager's cache, and calls no back end.
package history

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/record"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch;patch

const (
	byCluster = "history.cluster"
	// gathering is how long events are collected before one pass serves them all. It is short enough for a script's
	// next command not to hide the state that the last one waited for.
	gathering = 100 * time.Millisecond
	// A cluster that flaps gets writeBurst entries at once, and then one per writeInterval.
	writeBurst    = 20
	writeInterval = 15 * time.Second
)

type reconciler struct {
	client  client.Client
	writes  *provider.OwnWrites
	options provider.Options
	// budgets holds a *rate.Limiter per Cluster.
	budgets sync.Map
	pace    provider.Pace
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
	index := func(obj client.Object) []string { return []string{ownership.ClusterNameOfAnyKind(obj)} }
	writes := provider.TrackWrites(mgr.GetClient())
	r := &reconciler{client: writes, writes: writes, options: options}
	gathered := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { r.gather(q, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { r.gather(q, e.ObjectNew) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { r.gather(q, e.Object) },
	}
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &clusterv1.Machine{}, byCluster, index),
		mgr.GetFieldIndexer().IndexField(ctx, &clusterv1.MachineDeployment{}, byCluster, index),
		ctrl.NewControllerManagedBy(mgr).
			Named("cluster-history").
			WithOptions(options.Controller()).
			Watches(&clusterv1.Cluster{}, gathered).
			Watches(&clusterv1.MachineDeployment{}, gathered).
			Watches(&clusterv1.Machine{}, gathered).
			Watches(&controlplanev1.OmniControlPlane{}, gathered).
			Complete(r),
	)
}

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// gather relies on the queue to keep the earliest time of a request that is added again.
func (r *reconciler) gather(q queue, obj client.Object) {
	if name := ownership.ClusterNameOfAnyKind(obj); name != "" {
		request := ctrl.Request{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}}
		q.AddAfter(request, max(gathering, r.pace.Remaining(request)))
	}
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	cluster := &clusterv1.Cluster{}
	if err := r.client.Get(ctx, req.NamespacedName, cluster); err != nil {
		r.budgets.Delete(req.NamespacedName)
		r.pace.Forget(req)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if r.writes.Behind(cluster) {
		return provider.AwaitCache, nil
	}
	stored, err := clusterstate.HistoryOf(cluster)
	if errors.Is(err, clusterstate.ErrUnknownFormat) || !r.options.Watches(cluster) || ownership.MovedAway(cluster) {
		return ctrl.Result{}, nil
	}
	o, err := r.observe(ctx, cluster)
	if err != nil {
		return ctrl.Result{}, err
	}
	r.pace.Begin(req, len(o.Machines))
	next, changed, pause := stored.Next(o, time.Now())
	if !changed {
		return ctrl.Result{RequeueAfter: pause}, nil
	}
	budget := r.budgetOf(req.NamespacedName)
	if budget.Tokens() < 1 {
		return ctrl.Result{RequeueAfter: writeInterval}, nil
	}
	written := cluster.DeepCopy()
	if err := next.Store(written); err != nil {
		return ctrl.Result{}, err
	}
	// The lock keeps a stale cache from repeating an entry, and from writing to a Cluster that has just been paused.
	err = r.client.Patch(ctx, written, apiobject.LockedTo(cluster))
	if apierrors.IsConflict(err) {
		return ctrl.Result{}, nil // The newer Cluster brings on another pass.
	}
	budget.Allow()
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

func (r *reconciler) budgetOf(cluster client.ObjectKey) *rate.Limiter {
	budget, _ := r.budgets.LoadOrStore(cluster, rate.NewLimiter(rate.Every(writeInterval), writeBurst))
	return budget.(*rate.Limiter)
}

// observe reads no infrastructure object: core repeats their conditions on the Cluster and the Machines.
func (r *reconciler) observe(ctx context.Context, cluster *clusterv1.Cluster) (record.Observation, error) {
	var deployments clusterv1.MachineDeploymentList
	var machines clusterv1.MachineList
	own := []client.ListOption{client.InNamespace(cluster.Namespace), client.MatchingFields{byCluster: cluster.Name}, client.UnsafeDisableDeepCopy}
	err := errors.Join(r.client.List(ctx, &deployments, own...), r.client.List(ctx, &machines, own...))
	o := record.Observation{Cluster: cluster, Deployments: record.Pointers(deployments.Items), Machines: record.Pointers(machines.Items)}
	if name := controlplanev1.NameOfOmniControlPlane(cluster); name != "" && err == nil {
		controlPlane := &controlplanev1.OmniControlPlane{}
		if err = r.client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, controlPlane); err == nil {
			o.ControlPlane = controlPlane
		}
	}
	return o, client.IgnoreNotFound(err)
}
