package lifecycle

import (
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/teardown"
)

const (
	fieldOwner = client.FieldOwner("omnebula")
	// quickRetries is how often a write that lost to a status is repeated before everything is read and planned again.
	quickRetries = 4
)

// change is a decision about an existing cluster: a plan in words, and the writes that carry it out.
type change struct {
	Plan
	edits []edit
	// removal is deleted, in place of any edits.
	removal client.Object
}

type edit struct{ before, after client.Object }

// editOf returns a copy of the object. What is done to that becomes part of the change.
func editOf[T client.Object](c *change, object T) T {
	after := object.DeepCopyObject().(T)
	c.edits = append(c.edits, edit{before: object, after: after})
	return after
}

func (c *change) effect(format string, args ...any) {
	c.Effects = append(c.Effects, fmt.Sprintf(format, args...))
}

func (c *change) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// planChange reads the cluster, has a pure function decide, and makes a Plan of the decision.
func (s *Service) planChange(ctx context.Context, ref Ref, decide func(*subject) (*change, error)) (*Plan, error) {
	return newPlan(ctx, func(ctx context.Context) (*Plan, error) {
		subject, err := s.subject(ctx, ref)
		if err != nil {
			return nil, err
		}
		c, err := decide(subject)
		if err != nil {
			return nil, err
		}
		c.Cluster, c.Warnings = refOf(subject.cluster), append(c.Warnings, subject.delays()...)
		return s.planOf(c)
	})
}

func (s *Service) planOf(c *change) (_ *Plan, err error) {
	p := &c.Plan
	if c.removal != nil {
		c.warnOfGitOps(c.removal)
		p.check = s.trial(func(ctx context.Context) error { return s.remove(ctx, c.removal, client.DryRunAll) })
		p.write = func(ctx context.Context) error { return s.remove(ctx, c.removal) }
		return p, nil
	}
	var results []client.Object
	var edits []edit
	for _, e := range c.edits {
		results = append(results, e.after)
		if !equality.Semantic.DeepEqual(e.before, e.after) {
			edits = append(edits, e)
			c.warnOfGitOps(e.before)
		}
	}
	p.Unchanged = len(edits) == 0
	p.check = s.trial(func(ctx context.Context) error { return s.patch(ctx, edits, false, client.DryRunAll) })
	p.write = func(ctx context.Context) error { return s.write(ctx, edits) }
	p.Manifests, err = manifests(results...)
	return p, err
}

func (c *change) warnOfGitOps(object client.Object) {
	if tool := teardown.GitOpsTool(object); tool != "" {
		c.warn("%s applies %s, and may undo this. Make the same change in Git.", tool, object.GetName())
	}
}

// write outruns a controller that keeps writing the status, as in a rollout: planning again takes so long that it would lose every time.
func (s *Service) write(ctx context.Context, edits []edit) error {
	err := s.patch(ctx, edits, true)
	for try := 0; try < quickRetries && apierrors.IsConflict(err); try++ {
		locked := edits[0]
		latest := &metav1.PartialObjectMetadata{}
		kind, unread := s.client.GroupVersionKindFor(locked.before)
		if unread == nil {
			latest.SetGroupVersionKind(kind)
			unread = s.client.Get(ctx, client.ObjectKeyFromObject(locked.before), latest)
		}
		if unread != nil || !sameButForStatus(locked.before, latest) {
			return err
		}
		locked.after.SetResourceVersion(latest.ResourceVersion)
		err = s.patch(ctx, edits, true)
	}
	return err
}

// sameButForStatus rests on the generation, which a change of the spec and a deletion both raise.
func sameButForStatus(a, b client.Object) bool {
	return a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration() &&
		maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations())
}

// patch locks only the first edit, so that a conflict means that nothing was written. Later ones set single values.
func (s *Service) patch(ctx context.Context, edits []edit, lock bool, options ...client.PatchOption) error {
	for i, e := range edits {
		// What the base lacks is in the patch, where the API server takes it for a precondition.
		base := e.before.DeepCopyObject().(client.Object)
		base.SetUID("")
		if lock && i == 0 {
			base.SetResourceVersion("")
		}
		if err := s.client.Patch(ctx, e.after.DeepCopyObject().(client.Object), client.MergeFrom(base), append(options, fieldOwner)...); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes that very object, and never a later one of its name.
func (s *Service) remove(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	return client.IgnoreNotFound(s.client.Delete(ctx, object, append(options, client.Preconditions{UID: new(object.GetUID())})...))
}
