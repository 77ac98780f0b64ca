package up

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const fieldOwner = client.FieldOwner("omnebula-up")

func (w *workflow) apply(ctx context.Context) error {
	if err := w.disownNamesakes(ctx); err != nil {
		return err
	}
	objects, missing, err := w.sortOut(ctx)
	if err != nil {
		return err
	}
	// An earlier run's Cluster may have been moved away by hand.
	if len(w.journal.Made) > 0 && slices.ContainsFunc(missing, reference.isCluster) {
		if err := w.checkNameFree(ctx); err != nil {
			return err
		}
	}
	for _, ref := range missing {
		if !w.made(ref) {
			w.journal.Made = append(w.journal.Made, ref)
		}
	}
	w.journal.Applied = ""
	if err := w.reach(working); err != nil {
		return err
	}
	// Namespaces come first, so that the seed can judge all the rest before any of it is there.
	others := slices.DeleteFunc(slices.Clone(objects), func(o *unstructured.Unstructured) bool { return referenceTo(o).isNamespace() })
	if err := w.applyAll(ctx, objects[:len(objects)-len(others)]); err != nil {
		return err
	}
	if err := w.applyAll(ctx, others, client.DryRunAll); err != nil {
		return err
	}
	if err := w.applyAll(ctx, others); err != nil {
		return err
	}
	w.journal.Applied = w.digest
	return w.save()
}

// sortOut returns what to apply, in order, and which of that the seed lacks. It only reads.
// An object that is someone else's is left out if it is as the manifests have it, and an error if not.
func (w *workflow) sortOut(ctx context.Context) (objects []*unstructured.Unstructured, missing []reference, err error) {
	all, err := w.objects()
	if err != nil {
		return nil, nil, err
	}
	for _, object := range all {
		ref := referenceTo(object)
		live, err := ref.find(ctx, w.seedClient)
		switch {
		case err != nil:
			return nil, nil, err
		case live == nil:
			objects, missing = append(objects, object), append(missing, ref)
		case live.GetDeletionTimestamp() != nil:
			return nil, nil, fmt.Errorf("%s is being deleted in the seed: wait until it is gone", ref)
		case w.made(ref):
			objects = append(objects, object)
		case ref.isCluster():
			return nil, nil, fmt.Errorf("%s is in the management cluster already: choose another name, or move that one with `omnebula pivot`", ref)
		case !ref.isNamespace():
			if err := w.checkSame(ctx, object, live); err != nil {
				return nil, nil, err
			}
		}
	}
	return objects, missing, nil
}

// objects returns the manifests' objects and their namespaces. The Cluster is last, since it sets things going.
func (w *workflow) objects() ([]*unstructured.Unstructured, error) {
	var objects, namespaces []*unstructured.Unstructured
	for _, document := range w.documents {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document.JSON); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Position, err)
		}
		namespaced, err := w.seedClient.IsObjectNamespaced(object)
		switch {
		case meta.IsNoMatchError(err):
			return nil, fmt.Errorf("%s: the seed has no provider for %s of %s", document.Position, document.Kind, document.APIVersion)
		case err != nil:
			return nil, err
		case namespaced:
			object.SetNamespace(cmp.Or(object.GetNamespace(), w.journal.Namespace))
			namespaces = append(namespaces, reference{APIVersion: "v1", Kind: "Namespace", Name: object.GetNamespace()}.object())
		default:
			object.SetNamespace("")
		}
		objects = append(objects, object)
	}
	for _, namespace := range namespaces {
		if !slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return referenceTo(o) == referenceTo(namespace) }) {
			objects = append(objects, namespace)
		}
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return rank(referenceTo(a)) - rank(referenceTo(b)) })
	return objects, nil
}

func rank(ref reference) int {
	switch {
	case ref.isNamespace():
		return 0
	case ref.isCluster():
		return 2
	default:
		return 1
	}
}

func (w *workflow) checkSame(ctx context.Context, wanted, live *unstructured.Unstructured) error {
	applied := wanted.DeepCopy()
	err := w.seedClient.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), fieldOwner, client.ForceOwnership, client.DryRunAll)
	if err != nil && !apierrors.IsInvalid(err) {
		return fmt.Errorf("comparing %s: %w", referenceTo(wanted), err)
	}
	if err != nil || !equality.Semantic.DeepEqual(contentOf(applied), contentOf(live)) {
		return fmt.Errorf("%s is in the management cluster already, and differs from the manifests: rename yours, or make it the same", referenceTo(wanted))
	}
	return nil
}

// contentOf returns a copy without what the server or a controller has added.
func contentOf(object *unstructured.Unstructured) *unstructured.Unstructured {
	content := object.DeepCopy()
	delete(content.Object, "metadata")
	delete(content.Object, "status")
	content.SetNamespace(object.GetNamespace())
	content.SetName(object.GetName())
	content.SetLabels(object.GetLabels())
	content.SetAnnotations(object.GetAnnotations())
	return content
}

func (w *workflow) applyAll(ctx context.Context, objects []*unstructured.Unstructured, options ...client.ApplyOption) error {
	for _, object := range objects {
		err := w.until(ctx, func(ctx context.Context) (string, error) {
			err := w.seedClient.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), append(options, fieldOwner, client.ForceOwnership)...)
			return awaitedWebhook(err)
		})
		if err != nil {
			return fmt.Errorf("applying %s: %w", referenceTo(object), err)
		}
	}
	return nil
}

// awaitedWebhook turns the error of a webhook that is not listening yet into a wait.
func awaitedWebhook(err error) (string, error) {
	if apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed calling webhook") {
		return "a webhook: " + err.Error(), nil
	}
	return "", err
}
