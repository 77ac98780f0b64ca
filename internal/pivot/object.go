package pivot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

var (
	secretKind      = schema.GroupKind{Kind: "Secret"}
	configMapKind   = schema.GroupKind{Kind: "ConfigMap"}
	clusterKind     = clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind).GroupKind()
	classKind       = clusterv1.GroupVersion.WithKind(clusterv1.ClusterClassKind).GroupKind()
	machineKind     = clusterv1.GroupVersion.WithKind("Machine").GroupKind()
	resourceSetKind = addonsv1.GroupVersion.WithKind("ClusterResourceSet").GroupKind()
	imageKind       = infrav1.GroupVersion.WithKind("OpenNebulaImage").GroupKind()
)

// object is of any provider's kind.
type object = *unstructured.Unstructured

// key names the same object in both management clusters.
type key struct {
	kind            schema.GroupKind
	namespace, name string
}

func keyOf(o object) key { return key{kindOf(o), o.GetNamespace(), o.GetName()} }

func kindOf(o object) schema.GroupKind { return o.GroupVersionKind().GroupKind() }

func (k key) String() string { return k.kind.Kind + " " + k.name }

func (k key) compare(other key) int {
	return cmp.Or(strings.Compare(k.kind.Kind, other.kind.Kind), strings.Compare(k.name, other.name),
		strings.Compare(k.namespace, other.namespace), strings.Compare(k.kind.Group, other.kind.Group))
}

// objects are some of one management cluster's.
type objects map[key]object

func (s objects) add(o object) { s[keyOf(o)] = o }

func (s objects) has(o object) bool { return s[keyOf(o)] != nil }

func (s objects) sorted() []object {
	return slices.SortedFunc(maps.Values(s), func(a, b object) int { return keyOf(a).compare(keyOf(b)) })
}

func (s objects) where(keep func(object) bool) objects {
	found := objects{}
	for k, o := range s {
		if keep(o) {
			found[k] = o
		}
	}
	return found
}

// find also looks among the objects that have no namespace.
func (s objects) find(k key) object {
	return cmp.Or(s[k], s[key{kind: k.kind, name: k.name}])
}

// owner returns what the reference of o names, or nil.
func (s objects) owner(o object, ref metav1.OwnerReference) object {
	found := s.find(key{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), o.GetNamespace(), ref.Name})
	if found == nil || found.GetUID() != ref.UID {
		return nil
	}
	return found
}

func (s objects) owners(o object) []object {
	var found []object
	for _, ref := range o.GetOwnerReferences() {
		if owner := s.owner(o, ref); owner != nil {
			found = append(found, owner)
		}
	}
	return found
}

func isCluster(o object) bool { return kindOf(o) == clusterKind }

// canBeShared says whether two management clusters may each have a copy of something that a Cluster owns.
func canBeShared(o object) bool {
	return slices.Contains([]schema.GroupKind{secretKind, configMapKind, imageKind}, kindOf(o)) || strings.HasSuffix(o.GetKind(), clusterv1.TemplateSuffix) ||
		servesMany(o)
}

// actsAlone says whether the kind's controller may go on while a Cluster is paused.
func actsAlone(o object) bool {
	return slices.Contains([]schema.GroupKind{classKind, resourceSetKind, imageKind}, kindOf(o)) || isAddon(o)
}

func text(o object, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

func flag(o object, path ...string) bool {
	value, _, _ := unstructured.NestedBool(o.Object, path...)
	return value
}

func hasAnnotation(o object, name string) bool {
	_, found := o.GetAnnotations()[name]
	return found
}

func annotate(o object, name, value string) {
	annotations := map[string]string{}
	maps.Copy(annotations, o.GetAnnotations())
	annotations[name] = value
	o.SetAnnotations(annotations)
}

func dropAnnotation(o object, name string) {
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", name)
	if len(o.GetAnnotations()) == 0 {
		o.SetAnnotations(nil)
	}
}

// conditionOf returns a condition's status and message, which are empty if there is none.
func conditionOf(o object, conditionType string) (status metav1.ConditionStatus, message string) {
	conditions, _, _ := unstructured.NestedFieldNoCopy(o.Object, "status", "conditions")
	list, _ := conditions.([]any)
	for _, condition := range list {
		if field(condition, "type") == conditionType {
			return metav1.ConditionStatus(field(condition, "status")), strings.Join(strings.Fields(field(condition, "message")), " ")
		}
	}
	return "", ""
}

// field returns a text field of free-form data, or "".
func field(value any, name string) string {
	fields, _ := value.(map[string]any)
	found, _ := fields[name].(string)
	return found
}
