package install

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	"sigs.k8s.io/yaml"
)

// patchesOf returns spec.patches, or the same for the older spec.manifestPatches, beside which no patch can be added.
func patchesOf(spec operatorv1.ProviderSpec) ([]*operatorv1.Patch, error) {
	older := spec.ManifestPatches
	if len(spec.Patches) > 0 && len(older) > 0 {
		return nil, errors.New("it has both spec.patches and spec.manifestPatches, which the operator refuses")
	}
	patches := slices.Clone(spec.Patches)
	for i, text := range older {
		var target metav1.PartialObjectMetadata
		if err := yaml.Unmarshal([]byte(text), &target); err != nil || target.Kind == "" {
			return nil, fmt.Errorf("spec.manifestPatches[%d] is not an object with a kind", i)
		}
		gvk := target.GroupVersionKind()
		patches = append(patches, &operatorv1.Patch{Patch: text, Target: &operatorv1.PatchSelector{
			Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Name: target.Name, Namespace: target.Namespace,
		}})
	}
	return patches, nil
}

// addPatches appends to a provider's patches.
func addPatches(spec *operatorv1.ProviderSpec, more ...*operatorv1.Patch) error {
	patches, err := patchesOf(*spec)
	if err == nil && len(more) > 0 {
		patches = append(patches, more...)
		spec.Patches, spec.ManifestPatches = patches, nil
	}
	return err
}

func applyPatches(objects []unstructured.Unstructured, spec operatorv1.ProviderSpec) error {
	patches, err := patchesOf(spec)
	if err != nil {
		return err
	}
	for i, patch := range patches {
		if err := applyPatch(objects, patch); err != nil {
			return fmt.Errorf("spec.patches[%d]: %w", i, err)
		}
	}
	return nil
}

func applyPatch(objects []unstructured.Unstructured, patch *operatorv1.Patch) error {
	if patch == nil {
		return errors.New("it is empty")
	}
	change, err := yaml.YAMLToJSON([]byte(patch.Patch))
	if err != nil {
		return err
	}
	var target operatorv1.PatchSelector
	if patch.Target != nil {
		target = *patch.Target
	}
	selector, err := labels.Parse(target.LabelSelector)
	if err != nil {
		return err
	}
	for i := range objects {
		if object := &objects[i]; selects(target, object) && selector.Matches(labels.Set(object.GetLabels())) {
			if err := patchObject(object, change); err != nil {
				return fmt.Errorf("it does not fit %s: %w", describe(object), err)
			}
		}
	}
	return nil
}

func selects(target operatorv1.PatchSelector, object *unstructured.Unstructured) bool {
	gvk := object.GroupVersionKind()
	fits := func(wanted, found string) bool { return wanted == "" || wanted == found }
	return fits(target.Group, gvk.Group) && fits(target.Version, gvk.Version) && fits(target.Kind, gvk.Kind) &&
		fits(target.Name, object.GetName()) && fits(target.Namespace, object.GetNamespace())
}

// patchObject takes a list for RFC 6902, and anything else for a JSON merge patch.
func patchObject(object *unstructured.Unstructured, change []byte) error {
	apply := func(data []byte) ([]byte, error) { return jsonpatch.MergePatch(data, change) }
	if bytes.HasPrefix(change, []byte("[")) {
		operations, err := jsonpatch.DecodePatch(change)
		if err != nil {
			return err
		}
		apply = operations.Apply
	}
	data, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	if data, err = apply(data); err != nil {
		return err
	}
	return object.UnmarshalJSON(data)
}
