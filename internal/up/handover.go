package up

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/pivot"
)

func (w *workflow) install(ctx context.Context) error {
	if err := w.reach(working); err != nil {
		return err
	}
	plan, err := w.plan.SelfManaged()
	if err != nil {
		return err
	}
	return plan.Apply(ctx, w.cluster(), w.waiting)
}

func (w *workflow) moveOptions() pivot.Options {
	return pivot.Options{
		From: w.seed, To: w.cluster(), Namespace: w.journal.Namespace, Clusters: []string{w.journal.Name}, Dir: w.Folder.Path(moveFolder),
		Keep: w.isOthers,
	}
}

func (w *workflow) move(ctx context.Context) error {
	if err := w.renewKubeconfig(ctx); err != nil {
		return err
	}
	return pivot.Move(ctx, w.moveOptions(), w.waiting)
}

// prove looks again, since the move may have ended long ago, and the seed is about to go.
func (w *workflow) prove(ctx context.Context) error {
	if err := w.renewKubeconfig(ctx); err != nil {
		return err
	}
	if w.seedClient != nil {
		if err := w.copyLeftovers(ctx); err != nil {
			return err
		}
	}
	return pivot.Prove(ctx, w.moveOptions(), w.waiting)
}

// copyLeftovers gives the cluster those objects of the manifests that no move takes, as no Cluster owns them.
func (w *workflow) copyLeftovers(ctx context.Context) error {
	cluster, err := connect(w.cluster())
	if err != nil {
		return err
	}
	for _, ref := range w.journal.Made {
		left, err := ref.find(ctx, w.seedClient)
		if err != nil {
			return err
		}
		// One with a finalizer has a controller in the seed, and two must never act on one object.
		if left == nil || len(left.GetFinalizers()) > 0 || len(left.GetOwnerReferences()) > 0 || ref.isCluster() {
			continue
		}
		err = w.until(ctx, func(ctx context.Context) (string, error) {
			return awaitedWebhook(client.IgnoreAlreadyExists(cluster.Create(ctx, contentOf(left))))
		})
		if err != nil {
			return fmt.Errorf("copying %s to the cluster: %w", ref, err)
		}
	}
	return nil
}

func (w *workflow) undoMove(ctx context.Context) error {
	if err := w.renewKubeconfig(ctx); err != nil {
		return err
	}
	// Copies that remain in the cluster go with it.
	if err := pivot.Abort(ctx, w.moveOptions(), w.waiting); !errors.Is(err, pivot.ErrCopiesRemain) {
		return err
	}
	return nil
}
