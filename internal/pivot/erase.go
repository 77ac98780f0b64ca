package pivot

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/apiobject"
)

// erase deletes objects as clusterctl's move does, with no effect on what they stand for.
// Each call deletes one round of them: look and call again until none is left.
func (s *side) erase(ctx context.Context, all, doomed objects) error {
	// Everything is fenced before anything is deleted, as the garbage collector follows each deletion.
	for _, o := range doomed.sorted() {
		if err := s.amend(ctx, o, fence); err != nil {
			return err
		}
	}
	// An image that loses its last owner should go, and give up its hold.
	for _, kept := range all.where(func(o object) bool { return !doomed.has(o) && kindOf(o) != imageKind }).sorted() {
		if len(doomed.owners(kept)) == 0 {
			continue
		}
		if err := s.amend(ctx, kept, func(o object) {
			o.SetOwnerReferences(slices.DeleteFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return doomed.owner(o, ref) != nil }))
		}); err != nil {
			return err
		}
	}
	for _, o := range nextToErase(doomed) {
		switch err := client.IgnoreNotFound(s.remove(ctx, o)); {
		case apierrors.IsForbidden(err) && kindOf(o) == classKind:
			// Core's webhook may still have the class's users in its cache.
			return pending(fmt.Sprintf("the %s to let %s go (%v)", s.role, keyOf(o), err))
		case err != nil:
			return fmt.Errorf("deleting %s from the %s: %w", keyOf(o), s.role, err)
		}
	}
	return nil
}

// remove drops the finalizers last, because core puts its own back on anything that is not being deleted.
func (s *side) remove(ctx context.Context, o object) error {
	if !apiobject.IsDeleting(o) {
		if err := s.Delete(ctx, o, client.Preconditions{UID: new(o.GetUID())}); err != nil {
			return err
		}
	}
	if len(o.GetFinalizers()) == 0 {
		return nil
	}
	return s.Patch(ctx, o, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, o.GetUID())))
}

// nextToErase returns one round, dependents first. A Cluster holds the pause and the move's mark, so it waits until
// its parts are gone. Only a class is later, as core refuses to delete one that is in use.
func nextToErase(doomed objects) []object {
	all := doomed.where(func(o object) bool { return !isCluster(o) && kindOf(o) != classKind })
	if len(all) == 0 {
		all = doomed.where(isCluster)
	}
	if len(all) == 0 {
		all = doomed
	}
	above := map[key]int{}
	for k, o := range all {
		above[k] = len(closure([]object{o}, all.owners))
	}
	order := clustersLast(all)
	slices.SortStableFunc(order, func(a, b object) int { return above[keyOf(b)] - above[keyOf(a)] })
	return order
}
