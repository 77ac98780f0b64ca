package pivot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonuse"
)

// freeForm are the fields whose content is the user's own, whatever it looks like.
var freeForm = []string{"inline", "labels", "annotations", "metadata", "variables", "jsonPatches", "job"}

// opaque are further fields of single kinds that name nothing in the management cluster.
var opaque = map[schema.GroupKind][]string{
	addonuse.HelmRelease: {"values"},
	addonuse.SecretSync:  {"targetSecretRef"},
	addonuse.Plan:        {"chartValues", "deploymentCell", "readinessConditions"},
	addonuse.Instance:    {"parameters"},
}

// referencesOf returns what an object's spec names. It goes by the conventions of Cluster API's field names, so
// that it reaches every level of a template, and other providers' kinds.
func referencesOf(o object, known kinds) []key {
	found := formerKubeconfigs(o)
	var descend func(name string, value any)
	descend = func(name string, value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				descend(name, item)
			}
		case string:
			if name == "dataSecretName" && value != "" {
				found = append(found, key{secretKind, o.GetNamespace(), value})
			}
		case map[string]any:
			if kind := referredKind(o, name, value, known); kind.Kind != "" && field(value, "name") != "" {
				found = append(found, key{kind, cmp.Or(field(value, "namespace"), o.GetNamespace()), field(value, "name")})
			}
			for _, inner := range slices.Sorted(maps.Keys(value)) {
				if !slices.Contains(freeForm, inner) && !slices.Contains(opaque[kindOf(o)], inner) {
					descend(inner, value[inner])
				}
			}
		}
	}
	descend("spec", o.Object["spec"])
	return found
}

// referredKind returns the zero kind for a field that is no reference.
func referredKind(o object, name string, value map[string]any, known kinds) schema.GroupKind {
	switch {
	case name == "classRef":
		return classKind
	case name == "configMapKeyRef":
		return configMapKind
	case name == "secret" || name == "secretKeyRef" || name == "secretRef" || strings.HasSuffix(name, "SecretRef"):
		return secretKind
	case name == "connectionRef" && strings.HasPrefix(o.GetKind(), "OpenNebula"):
		return infrav1.GroupVersion.WithKind("OpenNebulaConnection").GroupKind()
	case name == "connectionRef" && strings.HasPrefix(o.GetKind(), "OpenCHAMI"):
		return infrav1.GroupVersion.WithKind("OpenCHAMIConnection").GroupKind()
	case name == "connectionRef" && strings.HasPrefix(o.GetKind(), "Omni"):
		return controlplanev1.GroupVersion.WithKind("OmniConnection").GroupKind()
	case !strings.HasSuffix(name, "Ref") && !slices.Contains([]string{"addressesFromPools", "resources", "valuesFrom"}, name):
		return schema.GroupKind{}
	}
	kind := schema.FromAPIVersionAndKind(field(value, "apiVersion"), field(value, "kind")).GroupKind()
	kind.Group = cmp.Or(field(value, "apiGroup"), kind.Group)
	sibling := schema.GroupKind{Group: kindOf(o).Group, Kind: kind.Kind}
	if _, found := known[sibling]; found && kind.Group == "" {
		return sibling
	}
	return kind
}
