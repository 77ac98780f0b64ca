package pivot

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonuse"
)

func isAddon(o object) bool { return addonuse.IsKind(kindOf(o)) }

func isInstance(o object) bool { return kindOf(o) == addonuse.Instance }

// servesMany says that each management cluster's copy of an add-on would keep to the Clusters that it finds there.
func servesMany(o object) bool { return kindOf(o) == addonuse.Plan || addonuse.Selector(o) != nil }

// readInstances reads those of all namespaces, and returns the namespaces of the tenants who order from the move's.
func (m *mover) readInstances(ctx context.Context, s *situation) (tenants []string, _ error) {
	info, installed := s.kinds[addonuse.Instance]
	for side, into := range map[*side]objects{m.source: s.source, m.target: s.target} {
		if side == nil || !installed {
			continue
		}
		if err := side.read(ctx, into, kinds{addonuse.Instance: info}, ""); err != nil {
			return nil, err
		}
		for _, o := range into.where(s.isTenants) {
			tenants = append(tenants, o.GetNamespace())
		}
	}
	return tenants, nil
}

// isTenants picks the instances that run on this namespace's clusters, and are kept in another.
func (s *situation) isTenants(o object) bool {
	return isInstance(o) && !s.inNamespace(o) && addonuse.PlanNamespace(o) == s.namespace
}

// runsElsewhere picks the instances that belong to another namespace's clusters.
func (s *situation) runsElsewhere(o object) bool {
	return isInstance(o) && addonuse.PlanNamespace(o) != s.namespace
}

// tieAddons adds the ties that no owner reference and no named Secret shows.
func (g graph) tieAddons() {
	clusters := g.source.where(func(o object) bool { return isCluster(o) && g.inNamespace(o) })
	addons := g.source.where(func(o object) bool { return isAddon(o) && g.inNamespace(o) })
	plans := addons.where(func(o object) bool { return kindOf(o) == addonuse.Plan })
	for _, o := range addons {
		selector, targets := addonuse.Selector(o), addonuse.Targets(o)
		for k, cluster := range clusters {
			_, recorded := targets[k.name]
			switch {
			case selector != nil && (recorded || selector.Matches(labels.Set(cluster.GetLabels()))):
				g.uses[k] = append(g.uses[k], o)
			case recorded || addonuse.NamedCluster(o) == k.name:
				g.dependents[k] = append(g.dependents[k], o)
			}
		}
		for k, plan := range plans {
			// The clusters that a plan is yet to make need their CNI.
			if wanted, dedicated := labelsOfDedicated(plan); dedicated && selector != nil && selector.Matches(wanted) {
				g.uses[k] = append(g.uses[k], o)
			}
		}
	}
	g.tieInstances(plans)
}

// tieInstances puts each instance below its record, which is below the Cluster.
func (g graph) tieInstances(plans objects) {
	records := map[string][]object{}
	for _, o := range g.source.where(func(o object) bool { return kindOf(o) == secretKind }) {
		name := o.GetAnnotations()[addonsv1.ServiceInstanceAnnotation]
		records[name] = append(records[name], o)
	}
	instances := g.source.where(func(o object) bool { return isInstance(o) && !g.runsElsewhere(o) })
	for k, instance := range instances {
		for _, record := range records[k.namespace+"/"+k.name] {
			if r := keyOf(record); addonuse.IsRecordOf(record, instance) {
				g.dependents[r] = append(g.dependents[r], instance)
				g.uses[r], g.uses[k] = append(g.uses[r], instance), append(g.uses[k], record)
			}
		}
		// All versions, as it may be on its way from one to another.
		for _, plan := range plans.where(func(plan object) bool { return addonuse.Orders(instance, plan) }) {
			g.uses[k] = append(g.uses[k], plan)
			for _, parameter := range parametersNamingInstances(plan) {
				if named := instances[key{k.kind, k.namespace, text(instance, "spec", "parameters", parameter)}]; named != nil {
					g.uses[k] = append(g.uses[k], named)
				}
			}
		}
	}
}

func labelsOfDedicated(plan object) (_ labels.Set, dedicated bool) {
	_, dedicated, _ = unstructured.NestedFieldNoCopy(plan.Object, "spec", "placement", "dedicatedCluster")
	found, _, _ := unstructured.NestedStringMap(plan.Object, "spec", "placement", "dedicatedCluster", "labels")
	return found, dedicated
}

func parametersNamingInstances(plan object) (keys []string) {
	var typed addonsv1.ServicePlan
	if runtime.DefaultUnstructuredConverter.FromUnstructured(plan.Object, &typed) != nil {
		return nil
	}
	for _, service := range typed.Spec.Services {
		for _, parameter := range service.APIParameters {
			if parameter.Type == addonsv1.ParameterResource {
				keys = append(keys, parameter.Key)
			}
		}
	}
	return keys
}

// formerKubeconfigs returns the Secrets with which an add-on leaves clusters that its spec no longer names.
func formerKubeconfigs(o object) (found []key) {
	targets := addonuse.Targets(o)
	for _, cluster := range slices.Sorted(maps.Keys(targets)) {
		if name := targets[cluster].Kubeconfig.Name; name != "" && cluster != addonuse.NamedCluster(o) {
			found = append(found, key{secretKind, o.GetNamespace(), name})
		}
	}
	return found
}
