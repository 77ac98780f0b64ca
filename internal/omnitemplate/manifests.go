package omnitemplate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/omni"
)

const (
	// manifestIDAnnotation carries a manifest's ID through a template, which has no field for it.
	manifestIDAnnotation = shared.KeyPrefix + "id"
	manifestWeight       = 200
	maxManifestBytes     = 1 << 20
)

func renderKubernetes(scope string, cluster Cluster) (kubernetesField, error) {
	field := kubernetesField{Version: cluster.KubernetesVersion}
	ids := map[string]bool{}
	for _, manifest := range cluster.Settings.Manifests {
		text, err := cluster.Values.content(manifest.Inline, manifest.ValueFrom, syntax{maxManifestBytes, validateObjects, parseObjects, manifest.ID != ""})
		if err = cmp.Or(validateDescriptors(manifest.Descriptors), err); err != nil {
			return field, fmt.Errorf("manifest %s: %w", manifest.Name, err)
		}
		id := cmp.Or(manifest.ID, patchID(manifestWeight, scope, manifest.Name))
		if ids[id] {
			return field, fmt.Errorf("two manifests have the ID %s", id)
		}
		ids[id] = true
		field.Manifests = append(field.Manifests, manifestField{
			Name: manifest.Name, Mode: manifest.Mode, Inline: text, Descriptors: withAnnotation(manifest.Descriptors, manifestIDAnnotation, id),
		})
	}
	for _, check := range cluster.Settings.HealthChecks {
		text, err := cluster.Values.content(check.Job, check.ValueFrom, syntax{maxPatchBytes, validateJob, parseJob, check.ID != ""})
		if err = cmp.Or(validateDescriptors(check.Descriptors), err); err != nil {
			return field, fmt.Errorf("health check %s: %w", check.Name, err)
		}
		field.HealthChecks = append(field.HealthChecks, healthCheckField{
			Name: check.Name, IDOverride: cmp.Or(check.ID, healthCheckID(cluster.Name, check.Name)), Job: text, Interval: check.Interval, Descriptors: check.Descriptors,
		})
	}
	slices.SortFunc(field.Manifests, func(a, b manifestField) int {
		return cmp.Compare(a.Annotations[manifestIDAnnotation], b.Annotations[manifestIDAnnotation])
	})
	slices.SortFunc(field.HealthChecks, func(a, b healthCheckField) int { return cmp.Compare(a.IDOverride, b.IDOverride) })
	return field, nil
}

// healthCheckID is part of a Job's name, which has room for 46 characters of it and for no underscore.
func healthCheckID(cluster, name string) string {
	sum := sha256.Sum256([]byte(cluster + "/" + name))
	return fmt.Sprintf("%.29s-%x", name, sum[:8])
}

func validateObjects(documents [][]byte) error {
	for i, document := range documents {
		var object metav1.PartialObjectMetadata
		if err := yaml.Unmarshal(document, &object); err != nil {
			return documentError{i + 1, err}
		}
		if object.APIVersion == "" || object.Kind == "" || object.Name == "" {
			return documentError{i + 1, plainError("it needs apiVersion, kind and metadata.name")}
		}
		if err := parseObjects(document); err != nil {
			return documentError{i + 1, err}
		}
	}
	return nil
}

// parseObjects uses Omni's own reader, which takes a document that starts with a brace for JSON.
func parseObjects(text []byte) error {
	if err := omni.InitCompression(); err != nil {
		return err
	}
	_, err := (&specs.KubernetesManifestGroupSpec{Data: string(text)}).GetManifests()
	return err
}

func parseJob(text []byte) error { return yaml.Unmarshal(text, &batchv1.Job{}) }

func validateJob(documents [][]byte) error {
	var job batchv1.Job
	if err := yaml.Unmarshal(documents[0], &job); err != nil {
		return err
	}
	if len(documents) > 1 || job.GroupVersionKind() != batchv1.SchemeGroupVersion.WithKind("Job") || len(job.Spec.Template.Spec.Containers) == 0 {
		return plainError("it must be one batch/v1 Job with a container")
	}
	return nil
}

// withStableManifestIDs replaces the IDs that Omni's library makes from positions. With those, adding one
// manifest would remove every later one, and its objects with it.
func withStableManifestIDs(resources []resource.Resource) []resource.Resource {
	for i, res := range resources {
		group, isManifest := res.(*omnires.KubernetesManifestGroup)
		id, found := res.Metadata().Annotations().Get(manifestIDAnnotation)
		if !isManifest || !found {
			continue
		}
		renamed := omnires.NewKubernetesManifestGroup(id)
		renamed.TypedSpec().Value = group.TypedSpec().Value
		*renamed.Metadata().Labels(), *renamed.Metadata().Annotations() = *group.Metadata().Labels(), *group.Metadata().Annotations()
		renamed.Metadata().Annotations().Delete(manifestIDAnnotation)
		resources[i] = renamed
	}
	return resources
}
