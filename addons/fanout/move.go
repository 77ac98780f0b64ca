package fanout

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// blockMoveAnnotation is clusterctl's. A move pauses the Clusters, then waits until no object has it.
	blockMoveAnnotation = "clusterctl.cluster.x-k8s.io/block-move"
	// ourBlock tells our annotation from one that a user has set.
	ourBlock = "omnebula"
)

// blockMove sets the annotation and then looks for a pause. A move does the two in the other order, so one sees the other.
func (r *reconciler[O]) blockMove(ctx context.Context, obj O, s step) error {
	if err := r.setBlock(ctx, client.ObjectKeyFromObject(obj)); err != nil {
		return fmt.Errorf("holding off a move: %w", err)
	}
	return r.recheck(ctx, r.live, obj, s)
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
