package opennebula

import (
	"context"
	"fmt"
	"slices"
	"sync"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// networkLister publishes each connection's networks, for those who have no credential to ask OpenNebula with.
type networkLister struct {
	client client.Client
	pool   *sessionPool
	timing Timing
	// retries holds each connection's retry annotation as last seen.
	retries sync.Map
}

func setupNetworkLists(mgr ctrl.Manager, pool *sessionPool, timing Timing) error {
	listed := func(_ context.Context, conn client.ObjectKey, subjects []string) []ctrl.Request {
		if len(subjects) > 0 && !slices.Contains(subjects, one.NetworksSubject) {
			return nil
		}
		return []ctrl.Request{{NamespacedName: conn}}
	}
	return pool.Reporter(mgr, "networks").
		WatchesRawSource(pool.Source(listed)).
		Complete(&networkLister{client: mgr.GetClient(), pool: pool, timing: timing})
}

// Reconcile implements reconcile.Reconciler.
func (r *networkLister) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	conn := &infrav1.OpenNebulaConnection{}
	if err := r.client.Get(ctx, req.NamespacedName, conn); err != nil || ownership.MovedAway(conn) || apiobject.IsDeleting(conn) {
		r.retries.Delete(req.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	session, err := r.pool.Of(ctx, conn)
	if err != nil {
		// The Ready condition tells of it, and the session notifies when it has recovered.
		return ctrl.Result{}, progress.IgnoreWait(err)
	}
	retry := conn.Annotations[shared.RetryAnnotation]
	if earlier, seen := r.retries.Swap(req.NamespacedName, retry); seen && earlier != retry {
		session.ForgetNetworks()
	}
	networks, lifetime, err := session.Networks(ctx)
	switch {
	case one.KindOf(err) == one.Busy:
		return ctrl.Result{RequeueAfter: r.timing.BusyPoll}, nil
	case err != nil:
		ctrl.LoggerFrom(ctx).Error(err, "Could not list the networks")
		return ctrl.Result{RequeueAfter: min(lifetime, pollsPerRetry*one.DefaultTiming.IdlePoll)}, nil
	}
	listed := conn.DeepCopy()
	listed.Status.Networks, listed.Status.NetworksTruncated = publishable(networks)
	if !slices.Equal(listed.Status.Networks, conn.Status.Networks) || listed.Status.NetworksTruncated != conn.Status.NetworksTruncated {
		if err := r.client.Status().Patch(ctx, listed, client.MergeFrom(conn)); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	return ctrl.Result{RequeueAfter: lifetime}, nil
}

func publishable(networks []one.Object) (listed []infrav1.OpenNebulaNetwork, truncated bool) {
	for _, network := range networks[:min(len(networks), infrav1.MaxConnectionNetworks)] {
		listed = append(listed, infrav1.OpenNebulaNetwork{Name: fmt.Sprintf("%.128s", network.Name), ID: int32(network.ID)})
	}
	return listed, len(networks) > len(listed)
}
