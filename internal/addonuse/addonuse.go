// Package addonuse tells the tools what add-on objects have to do with Clusters and with each other.
// It reads no status, which a move drops.
package addonuse

import (
	"cmp"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// The add-on provider's kinds.
var (
	HelmRelease = kind(addonsv1.ClusterHelmReleaseKind)
	SecretSync  = kind(addonsv1.ClusterSecretSyncKind)
	Export      = kind(addonsv1.KubeconfigExportKind)
	Plan        = kind(addonsv1.ServicePlanKind)
	Instance    = kind(addonsv1.ServiceInstanceKind)
)

func kind(name string) schema.GroupKind { return addonsv1.GroupVersion.WithKind(name).GroupKind() }

func kindOf(o *unstructured.Unstructured) schema.GroupKind { return o.GroupVersionKind().GroupKind() }

// IsKind tells the provider's kinds from others. Core's ClusterResourceSet, for one, has the same group.
func IsKind(k schema.GroupKind) bool {
	return slices.Contains([]schema.GroupKind{HelmRelease, SecretSync, Export, Plan, Instance}, k)
}

// NamedCluster returns the name in an add-on object's clusterRef, or "".
func NamedCluster(o *unstructured.Unstructured) string {
	if !IsKind(kindOf(o)) {
		return ""
	}
	return text(o, "spec", "clusterRef", "name")
}

// Selector returns what picks Clusters for a release, a copied Secret or a plan's instances, or nil if nothing does.
func Selector(o *unstructured.Unstructured) labels.Selector {
	var path []string
	switch kindOf(o) {
	case HelmRelease, SecretSync:
		path = []string{"spec", "clusterSelector"}
	case Plan:
		path = []string{"spec", "placement", "clusterSelector"}
	default:
		return nil
	}
	fields, found, _ := unstructured.NestedMap(o.Object, path...)
	if !found {
		return nil
	}
	var written metav1.LabelSelector
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &written)
	selector, invalid := metav1.LabelSelectorAsSelector(&written)
	if err != nil || invalid != nil {
		return labels.Nothing()
	}
	return selector
}

// Target is an entry of addonsv1.TargetsAnnotation.
type Target struct {
	Kubeconfig shared.SecretKeyReference `json:"kubeconfig"`
}

// Targets returns the clusters that may hold something of the object, by name. Some may be gone, or no longer picked.
func Targets(o metav1.Object) map[string]Target {
	var targets map[string]Target
	if json.Unmarshal([]byte(o.GetAnnotations()[addonsv1.TargetsAnnotation]), &targets) != nil {
		return nil
	}
	return targets
}

// PlanNamespace returns the namespace of an instance's plan, which also has its record and its Cluster.
func PlanNamespace(instance *unstructured.Unstructured) string {
	return cmp.Or(text(instance, "spec", "plan", "namespace"), instance.GetNamespace())
}

// Orders says whether the first is a ServiceInstance, and the second a version of its offering.
func Orders(instance, plan *unstructured.Unstructured) bool {
	return kindOf(instance) == Instance && kindOf(plan) == Plan &&
		PlanNamespace(instance) == plan.GetNamespace() && text(instance, "spec", "plan", "offering") == text(plan, "spec", "offering")
}

// IsRecordOf says whether a Secret is the instance's record. That is written just before the instance gets its ID.
func IsRecordOf(secret metav1.Object, instance *unstructured.Unstructured) bool {
	id, isRecord := secret.GetLabels()[addonsv1.ServiceRecordLabel]
	return isRecord && secret.GetNamespace() == PlanNamespace(instance) && cmp.Or(InstanceID(instance), id) == id &&
		secret.GetAnnotations()[addonsv1.ServiceInstanceAnnotation] == instance.GetNamespace()+"/"+instance.GetName()
}

// InstanceID returns "" for an instance that has not been placed.
func InstanceID(instance *unstructured.Unstructured) string {
	return text(instance, "spec", "instanceID")
}

func text(o *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}
