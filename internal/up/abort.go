package up

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/teardown"
)

// collectionTime is how long the garbage collector gets before what is left in the seed counts as someone else's.
const collectionTime = 15 * time.Second

// deleteMade deletes the Cluster before the rest, which holds the credentials that its deletion needs.
func (w *workflow) deleteMade(ctx context.Context) error {
	if err := w.disownNamesakes(ctx); err != nil {
		return err
	}
	if w.madeCluster() {
		if err := w.deleteCluster(ctx); err != nil {
			return err
		}
		// An imported image outlives the Cluster, and takes the same credentials to delete.
		if err := teardown.AwaitGone(ctx, w.seed, w.clusterKey(), w.waiting); err != nil {
			return err
		}
	}
	// An instance may have a cluster of its own, whose deletion takes those credentials too.
	if err := w.deleteAll(ctx, slices.DeleteFunc(slices.Clone(w.journal.Made), func(r reference) bool { return !r.isInstance() })); err != nil {
		return err
	}
	rest := slices.DeleteFunc(slices.Clone(w.journal.Made), func(r reference) bool { return r.isCluster() || r.isNamespace() })
	rest, err := w.withoutUsed(ctx, rest)
	if err != nil {
		return err
	}
	if err := w.deleteAll(ctx, rest); err != nil {
		return err
	}
	if w.Seed == nil {
		err = w.checkSeedEmpty(ctx)
	} else {
		err = w.deleteEmptyNamespaces(ctx)
	}
	if err != nil {
		return err
	}
	w.journal.Made = nil
	return w.save()
}

func (w *workflow) deleteCluster(ctx context.Context) error {
	cluster := &clusterv1.Cluster{}
	switch err := w.seedClient.Get(ctx, w.clusterKey(), cluster); {
	case apierrors.IsNotFound(err):
		return w.reach(aborting)
	case err != nil:
		return err
	}
	var controlPlane controlplanev1.OmniControlPlane
	if name := controlplanev1.NameOfOmniControlPlane(cluster); name != "" {
		if err := w.seedClient.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, &controlPlane); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if obstacle := obstacleToAbort(cluster, &controlPlane); obstacle != "" {
		return fmt.Errorf("nothing was deleted, because %s. Change that in the seed (%s), then abort again", obstacle, w.seed)
	}
	if err := w.reach(aborting); err != nil {
		return err
	}
	return w.until(ctx, func(ctx context.Context) (string, error) {
		switch err := w.seedClient.Get(ctx, w.clusterKey(), cluster); {
		case apierrors.IsNotFound(err):
			return "", nil
		case err != nil:
			return w.awaitSeed(ctx, err)
		case cluster.DeletionTimestamp == nil:
			if awaited, err := awaitedWebhook(client.IgnoreNotFound(w.seedClient.Delete(ctx, cluster))); awaited != "" || err != nil {
				return awaited, err
			}
		}
		return because("the Cluster to go", cluster.Status.Conditions, clusterv1.ClusterDeletingCondition), nil
	})
}

// obstacleToAbort names a setting under which deleting the Cluster would hang, be denied, or leave its machines.
func obstacleToAbort(cluster *clusterv1.Cluster, controlPlane *controlplanev1.OmniControlPlane) string {
	value, marked := cluster.Labels[controlplanev1.ProtectedLabel]
	_, annotated := cluster.Annotations[clusterv1.PausedAnnotation]
	switch {
	case marked && value != "false":
		return "the Cluster has the label " + controlplanev1.ProtectedLabel
	case annotated || ptr.Deref(cluster.Spec.Paused, false):
		return "the Cluster is paused"
	case controlPlane.Spec.DeletePolicy.Orphan:
		return "the OmniControlPlane has deletePolicy.orphan, which would leave the machines running"
	case controlPlane.Spec.Suspend:
		return "the OmniControlPlane is suspended"
	default:
		return ""
	}
}

func (w *workflow) deleteAll(ctx context.Context, refs []reference) error {
	return w.until(ctx, func(ctx context.Context) (string, error) {
		var left []reference
		for _, ref := range slices.Backward(refs) {
			err := w.seedClient.Delete(ctx, ref.object())
			if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
				continue
			}
			if awaited, err := awaitedWebhook(err); awaited != "" || err != nil {
				return awaited, err
			}
			left = append(left, ref)
		}
		if refs = left; len(left) > 0 {
			return list(left) + " to go", nil
		}
		return "", nil
	})
}

// collected returns what look still finds once the garbage collector has had its time.
func (w *workflow) collected(ctx context.Context, look func(context.Context) ([]reference, error)) (left []reference, err error) {
	deadline := time.Now().Add(collectionTime)
	err = w.until(ctx, func(ctx context.Context) (string, error) {
		if left, err = look(ctx); err != nil || len(left) == 0 || time.Now().After(deadline) {
			return "", err
		}
		return list(left) + " to go", nil
	})
	return left, err
}

func (w *workflow) checkSeedEmpty(ctx context.Context) error {
	left, err := w.collected(ctx, w.seedHoldings)
	if err == nil && len(left) > 0 {
		err = w.keptFor("the cluster is deleted", left)
	}
	return err
}

func (w *workflow) deleteEmptyNamespaces(ctx context.Context) error {
	for _, namespace := range w.journal.Made {
		if !namespace.isNamespace() {
			continue
		}
		left, err := w.collected(ctx, func(ctx context.Context) ([]reference, error) {
			return inventory(ctx, w.seed, w.seedClient, namespace.Name, func(reference) bool { return true })
		})
		if err != nil {
			return err
		}
		if len(left) > 0 {
			w.reporter.Note(fmt.Sprintf("%s is kept, since it holds %s.", namespace, list(left)))
		} else if err := w.seedClient.Delete(ctx, namespace.object()); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
