package pivot

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonuse"
)

// splitAddon says why both management clusters cannot have the object, if an add-on is the reason.
func (s *situation) splitAddon(o object) string {
	switch {
	case isInstance(o):
		return "belongs with objects that move and with objects that stay, as when one instance names another in a parameter; move their clusters together"
	case addonuse.NamedCluster(o) != "":
		clusters := append(slices.Collect(maps.Keys(addonuse.Targets(o))), addonuse.NamedCluster(o))
		if clusters = sorted(clusters); len(clusters) > 1 {
			return "has not finished changing clusters (" + strings.Join(clusters, ", ") + "); wait until it has, or move them together"
		}
	case kindOf(o) == secretKind && o.GetLabels()[addonsv1.OwnerLabel] != "":
		// An export that orphans its Secret is not its owner.
		for _, export := range s.source.where(func(e object) bool { return kindOf(e) == addonuse.Export }).sorted() {
			if export.GetNamespace() == o.GetNamespace() && text(export, "spec", "targetSecretRef", "name") == o.GetName() {
				return "is used by objects that move and by objects that stay, and " + keyOf(export).String() + " can renew only one copy; move their clusters together"
			}
		}
	}
	return ""
}

// judgeAddon reports what would be different for an add-on in the target.
func (s *situation) judgeAddon(r *Report, o object) {
	existing := s.target[keyOf(o)]
	switch selector := addonuse.Selector(o); {
	case s.isTenants(o):
		r.note("%s is in namespace %s, and moves with the cluster that it runs on", keyOf(o), o.GetNamespace())
	case selector == nil:
	case existing != nil && !s.isArrival(existing):
		// The target's own record would not list the cluster.
		for _, cluster := range s.clusters {
			if _, recorded := addonuse.Targets(o)[cluster.GetName()]; recorded && !selector.Matches(labels.Set(cluster.GetLabels())) {
				r.block("%s is still being removed from %s, and the target's would not finish that; wait until it is done", keyOf(o), keyOf(cluster))
			}
		}
	default:
		for _, cluster := range s.target.where(func(o object) bool { return isCluster(o) && s.inNamespace(o) && !s.isArrival(o) }).sorted() {
			if selector.Matches(labels.Set(cluster.GetLabels())) {
				r.note("%s will also pick the target's %s", keyOf(o), keyOf(cluster))
			}
		}
	}
	if byLabel, _, _ := unstructured.NestedMap(o.Object, "spec", "tenants", "namespaceSelector"); len(byLabel) > 0 && kindOf(o) == addonuse.Plan {
		r.note("%s admits tenants by their namespaces' labels, which do not move; set them in the target", keyOf(o))
	}
}
