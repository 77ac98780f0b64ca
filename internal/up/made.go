package up

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func (w *workflow) made(ref reference) bool { return slices.ContainsFunc(w.journal.Made, ref.is) }

func (w *workflow) madeCluster() bool {
	return slices.ContainsFunc(w.journal.Made, reference.isCluster)
}

// isOthers picks what a move must leave in an existing management cluster.
func (w *workflow) isOthers(group, kind, namespace, name string) bool {
	return w.Seed != nil && !w.made(reference{schema.GroupVersion{Group: group, Version: "any"}.String(), kind, namespace, name})
}

// disownNamesakes forgets each object whose name someone else has taken since, in an existing management cluster.
// A Namespace has no fields to tell by, and is only ever deleted when empty.
func (w *workflow) disownNamesakes(ctx context.Context) error {
	if w.Seed == nil {
		return nil
	}
	isOurs := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == string(fieldOwner) }
	var made []reference
	for _, ref := range w.journal.Made {
		live, err := ref.find(ctx, w.seedClient)
		if err != nil {
			return err
		}
		if live == nil || ref.isNamespace() || slices.ContainsFunc(live.GetManagedFields(), isOurs) {
			made = append(made, ref)
		} else {
			w.reporter.Note(fmt.Sprintf("%s is left alone: it is not the one that was made here.", ref))
		}
	}
	if len(made) == len(w.journal.Made) {
		return nil
	}
	w.journal.Made, w.journal.Applied = made, ""
	return w.save()
}

// onOwnCluster keeps a step from acting on a namesake of the cluster.
func (w *workflow) onOwnCluster(step func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if w.Seed == nil || w.seedClient == nil {
			return step(ctx)
		}
		if err := w.disownNamesakes(ctx); err != nil {
			return err
		}
		if !w.madeCluster() {
			return fmt.Errorf("the Cluster %s in the management cluster is someone else's: choose another name", w.clusterKey())
		}
		return step(ctx)
	}
}
