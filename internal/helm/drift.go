package helm

import (
	"cmp"
	"context"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// repairDrift applies again those objects of a revision that differ. It goes on past a failure, and returns the first.
func (s *session) repairDrift(ctx context.Context, record *releasev1.Release) error {
	objects, err := parseObjects(record.Manifest)
	for _, object := range objects {
		if !exempt(object) && !runsOnce(object) {
			err = cmp.Or(err, s.repair(ctx, s.asApplied(object)))
		}
	}
	return err
}

func (s *session) repair(ctx context.Context, wanted *unstructured.Unstructured) error {
	live, err := s.get(ctx, wanted)
	if err != nil {
		return err
	}
	if live != nil {
		if exempt(live) || live.GetDeletionTimestamp() != nil {
			return nil
		}
		if err := s.refuseForeign(live); err != nil {
			return err
		}
		// Only the server knows what its defaults, conversions and webhooks make of the manifest.
		preview, err := s.apply(ctx, wanted, client.DryRunAll)
		if err != nil || sameContent(live, preview) {
			return err
		}
	}
	if _, err := s.apply(ctx, wanted); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Repaired drift", "release", s.Name, "target", nameOf(wanted))
	return nil
}

func exempt(object *unstructured.Unstructured) bool {
	return textOf(object, "annotations")[addonsv1.RepairDriftAnnotation] == "false"
}

// runsOnce picks the kinds that are cleaned up when they have finished, and would run again if they were made again.
func runsOnce(object *unstructured.Unstructured) bool {
	switch object.GroupVersionKind() {
	case batchv1.SchemeGroupVersion.WithKind("Job"):
		return true
	case corev1.SchemeGroupVersion.WithKind("Pod"):
		policy, _, _ := unstructured.NestedString(object.Object, "spec", "restartPolicy")
		return policy != "" && policy != string(corev1.RestartPolicyAlways)
	}
	return false
}

// asApplied adds what Helm adds, and drops the rules of an aggregated role, which are the controller manager's.
func (r *Release) asApplied(object *unstructured.Unstructured) *unstructured.Unstructured {
	object.SetLabels(labels.Merge(textOf(object, "labels"), labels.Set{managedByLabel: "Helm"}))
	object.SetAnnotations(labels.Merge(textOf(object, "annotations"), labels.Set{releaseNameAnnotation: r.Name, releaseNamespaceAnnotation: r.Namespace}))
	if object.GroupVersionKind() == rbacv1.SchemeGroupVersion.WithKind("ClusterRole") && object.Object["aggregationRule"] != nil {
		delete(object.Object, "rules")
	}
	return object
}

// textOf reads labels or annotations, of which a template may leave some null.
func textOf(object *unstructured.Unstructured, field string) labels.Set {
	set, _, _ := unstructured.NestedNullCoercingStringMap(object.Object, "metadata", field)
	return set
}

// sameContent ignores who owns the fields, and what changes without anyone's doing.
func sameContent(a, b *unstructured.Unstructured) bool {
	content := func(object *unstructured.Unstructured) map[string]any {
		object = object.DeepCopy()
		object.SetManagedFields(nil)
		object.SetResourceVersion("")
		object.SetGeneration(0)
		delete(object.Object, "status")
		return object.Object
	}
	return equality.Semantic.DeepEqual(content(a), content(b))
}
