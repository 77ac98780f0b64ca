package omnitemplate

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// KeysAnnotation lists, on a resource in Omni, the labels and annotations that came from the template, a
// node's lock included. Those alone are taken off again.
const KeysAnnotation = shared.KeyPrefix + "keys-v1"

// VersionLockAnnotation marks a node that is locked, whatever the template says, to hold it at its version.
const VersionLockAnnotation = shared.KeyPrefix + "version-lock"

const (
	maxKeyBytes   = 96
	maxValueBytes = 16 << 10
	// patchNameAnnotation is on every patch.
	patchNameAnnotation = "name"
)

type recordedKeys struct {
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

func validateDescriptors(descriptors bootstrapv1.Descriptors) error {
	for _, entries := range []map[string]bootstrapv1.DescriptorValue{descriptors.Labels, descriptors.Annotations} {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			switch value := string(entries[key]); {
			case isReserved(key):
				return fmt.Errorf("label or annotation %.96q has a reserved prefix", key)
			case key == "" || len(key) > maxKeyBytes || len(value) > maxValueBytes:
				return fmt.Errorf("label or annotation %.96q needs a key of 1 to %d bytes and a value of at most %d KiB", key, maxKeyBytes, maxValueBytes>>10)
			case strings.ContainsFunc(key+value, unicode.IsControl):
				return fmt.Errorf("label or annotation %q holds a line break or another control character, which Omni refuses", key)
			}
		}
	}
	return nil
}

func isReserved(key string) bool {
	return strings.HasPrefix(key, omnires.SystemLabelPrefix) || strings.HasPrefix(key, shared.KeyPrefix)
}

func withAnnotation(descriptors bootstrapv1.Descriptors, key, value string) bootstrapv1.Descriptors {
	annotations := map[string]bootstrapv1.DescriptorValue{key: bootstrapv1.DescriptorValue(value)}
	maps.Copy(annotations, descriptors.Annotations)
	return bootstrapv1.Descriptors{Labels: descriptors.Labels, Annotations: annotations}
}

// recordKeys notes the keys that a later template may lack.
func recordKeys(meta *resource.Metadata) {
	keys := recordedKeys{
		Labels: slices.DeleteFunc(slices.Sorted(maps.Keys(meta.Labels().Raw())), isReserved),
		Annotations: slices.DeleteFunc(slices.Sorted(maps.Keys(meta.Annotations().Raw())), func(key string) bool {
			return (isReserved(key) && key != omnires.MachineLocked) || (key == patchNameAnnotation && meta.Type() == omnires.ConfigPatchType)
		}),
	}
	if len(keys.Labels)+len(keys.Annotations) > 0 {
		text, _ := json.Marshal(keys) // Strings always encode.
		meta.Annotations().Set(KeysAnnotation, string(text))
	}
}

func dropRecordedKeys(meta *resource.Metadata) {
	text, _ := meta.Annotations().Get(KeysAnnotation)
	meta.Annotations().Delete(KeysAnnotation)
	var keys recordedKeys
	if json.Unmarshal([]byte(text), &keys) != nil {
		return
	}
	for _, key := range keys.Labels {
		meta.Labels().Delete(key)
	}
	_, heldAtVersion := meta.Annotations().Get(VersionLockAnnotation)
	for _, key := range keys.Annotations {
		if key != omnires.MachineLocked || !heldAtVersion {
			meta.Annotations().Delete(key)
		}
	}
}
