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

const (
	// blockMoveAnnotation is clusterctl's. A move pauses the Clusters, then waits until no object has it.
	blockMoveAnnotation = "clusterctl.cluster.x-k8s.io/block-move"
	// ourBlock tells our annotation from one that a user has set.
	ourBlock = "omnebula"

	// pausedRetry follows a pause that a job met before a pass did.
	pausedRetry = 2 * time.Second
)

// blockMove sets the annotation and then looks for a pause. A move does the two in the other order, so one sees the other.
func (r *reconciler[O]) blockMove(ctx context.Context, obj O, cluster client.ObjectKey) error {
	if err := r.setBlock(ctx, client.ObjectKeyFromObject(obj)); err != nil {
		return fmt.Errorf("holding off a move: %w", err)
	}
	return r.stillUnpaused(ctx, r.live, obj, cluster)
}

func (r *reconciler[O]) stillUnpaused(ctx context.Context, reader client.Reader, obj O, cluster client.ObjectKey) error {
	now := r.kind.New()
	if err := reader.Get(ctx, client.ObjectKeyFromObject(obj), now); err != nil {
		return err
	}
	if annotations.HasPaused(now) || ownership.MovedAway(now) {
		return progress.Waitf(addonsv1.ClusterPausedReason, "this object is paused").RetryAfter(pausedRetry)
	}
	_, err := unpausedCluster(ctx, reader, cluster)
	return err
}

func unpausedCluster(ctx context.Context, reader client.Reader, key client.ObjectKey) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	if err := reader.Get(ctx, key, cluster); err != nil {
		return nil, fmt.Errorf("reading Cluster %s: %w", key.Name, err)
	}
	if isPaused(cluster) {
		return nil, pausedWait(key.Name).RetryAfter(pausedRetry)
	}
	return cluster, nil
}

func (r *reconciler[O]) setBlock(ctx context.Context, key client.ObjectKey) error {
	r.blocking.RLock()
	defer r.blocking.RUnlock()
	live := r.kind.New()
	if err := r.live.Get(ctx, key, live); err != nil {
		return err
	}
	if _, blocked := live.GetAnnotations()[blockMoveAnnotation]; blocked {
		return nil
	}
	before := copyOf(live)
	annotate(live, blockMoveAnnotation, ourBlock)
	return r.client.Patch(ctx, live, client.MergeFrom(before))
}

// unblockMove removes the annotation once no operation is under way, as also after a crash. It reports whether it wrote.
func (r *reconciler[O]) unblockMove(ctx context.Context, obj O) (bool, error) {
	key := client.ObjectKeyFromObject(obj)
	if obj.GetAnnotations()[blockMoveAnnotation] != ourBlock || r.jobs.announced(key) {
		return false, nil
	}
	// A job that announces itself now must not find the annotation just before it goes.
	r.blocking.Lock()
	defer r.blocking.Unlock()
	if r.jobs.announced(key) {
		return false, nil
	}
	before := copyOf(obj)
	delete(obj.GetAnnotations(), blockMoveAnnotation)
	return true, client.IgnoreNotFound(r.client.Patch(ctx, obj, client.MergeFrom(before)))
}
