package fanout

import (
	"context"
	"fmt"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// recheckRetry follows a pause or a change that a job met before a pass did.
const recheckRetry = 2 * time.Second

// recheck returns a Wait if the step is no longer due. It was planned from two caches, of which one may have been
// behind the other, and its job may have queued since.
func (r *reconciler[O]) recheck(ctx context.Context, reader client.Reader, obj O, s step) error {
	now := r.kind.New()
	if err := reader.Get(ctx, client.ObjectKeyFromObject(obj), now); err != nil {
		return err
	}
	if annotations.HasPaused(now) || ownership.MovedAway(now) {
		return progress.Waitf(addonsv1.ClusterPausedReason, "this object is paused").RetryAfter(recheckRetry)
	}
	cluster, err := unpausedCluster(ctx, reader, client.ObjectKey{Namespace: obj.GetNamespace(), Name: s.cluster})
	if err != nil {
		return err
	}
	if !stillDue(s, obj, now, cluster) {
		return progress.Waitf(addonsv1.ReconcilingReason, "the spec or the Cluster has changed").RetryAfter(recheckRetry)
	}
	return nil
}

func stillDue(s step, planned, now Object, cluster *clusterv1.Cluster) bool {
	picked, err := pick(*now.Delivery(), !now.GetDeletionTimestamp().IsZero(), []clusterv1.Cluster{*cluster})
	return err == nil && picked[s.cluster] == (s.action != remove) &&
		now.GetUID() == planned.GetUID() && now.GetGeneration() == planned.GetGeneration() &&
		cluster.UID == s.uid && cluster.DeletionTimestamp.IsZero()
}

func unpausedCluster(ctx context.Context, reader client.Reader, key client.ObjectKey) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	if err := reader.Get(ctx, key, cluster); err != nil {
		return nil, fmt.Errorf("reading Cluster %s: %w", key.Name, err)
	}
	if isPaused(cluster) {
		return nil, pausedWait(key.Name).RetryAfter(recheckRetry)
	}
	return cluster, nil
}
