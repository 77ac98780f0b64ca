package pivot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/omnebula/omnebula/internal/apiobject"
)

// copyOf returns what the target should get. Its UID and its owners' are still the source's.
func (s *situation) copyOf(p plan, original object) object {
	c := &unstructured.Unstructured{Object: content(original)}
	c.SetGroupVersionKind(original.GroupVersionKind())
	c.SetNamespace(original.GetNamespace())
	c.SetName(original.GetName())
	c.SetLabels(original.GetLabels())
	c.SetAnnotations(original.GetAnnotations())
	unmark(c)
	if owners := slices.DeleteFunc(original.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return p.copied.owner(original, ref) == nil
	}); len(owners) > 0 {
		c.SetOwnerReferences(owners)
	}
	if kindOf(c) == imageKind && !p.leaving.has(c) {
		// Each management cluster needs a hold of its own, or the first to let go would delete the other's image.
		unstructured.RemoveNestedField(c.Object, "spec", "ownerID")
	}
	encoded, _ := json.Marshal(c.Object) // It was decoded from JSON.
	sum := sha256.Sum256(append(encoded, original.GetUID()...))
	setMark(c, mark{Move: s.move, Step: arriving, Digest: hex.EncodeToString(sum[:8])})
	c.SetUID(original.GetUID())
	c.SetFinalizers(original.GetFinalizers())
	return c
}

func (s *situation) copies(p plan) objects {
	copies := objects{}
	for _, original := range p.copied {
		copies.add(s.copyOf(p, original))
	}
	return copies
}

// content returns a copy of the spec, or of a Secret's or ConfigMap's data.
func content(o object) map[string]any {
	fields := o.DeepCopy().Object
	for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(fields, name)
	}
	return fields
}

// lacks returns the path of the first part of want that got does not have, or "". It never returns a value,
// which may be a secret. Fields that only got has are a newer provider's defaults.
func lacks(path string, want, got any) string {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if found := lacks(path+"."+name, want[name], fields[name]); found != "" {
				return found
			}
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			return path
		}
		for i := range want {
			if found := lacks(fmt.Sprintf("%s[%d]", path, i), want[i], items[i]); found != "" {
				return found
			}
		}
	default:
		if want != got && (got != nil || !slices.Contains([]any{"", false}, want)) {
			return path
		}
	}
	return ""
}

// outdated says whether an earlier attempt left copies that no longer match the source.
func (s *situation) outdated(copies objects) bool {
	for k, arrival := range s.arrivals() {
		if copies[k] == nil || markOf(copies[k]).Digest != markOf(arrival).Digest || apiobject.IsDeleting(arrival) || isFenced(arrival) {
			return true
		}
	}
	return false
}

// verify returns an error unless the target has every object, with its content and its owners.
func (s *situation) verify(copies objects) error {
	for _, want := range copies.sorted() {
		got := s.target[keyOf(want)]
		if got == nil {
			return fmt.Errorf("%s did not arrive in the target", keyOf(want))
		}
		if !s.isArrival(got) {
			// The preflight has compared what the target had already.
			continue
		}
		if path := lacks("", content(want), content(got)); path != "" {
			return fmt.Errorf("the target changed or dropped %s of %s", path, keyOf(want))
		}
		for _, owner := range copies.owners(want) {
			if !slices.Contains(s.target.owners(got), s.target[keyOf(owner)]) {
				return fmt.Errorf("%s arrived in the target without its owner %s", keyOf(want), keyOf(owner))
			}
		}
	}
	return nil
}
