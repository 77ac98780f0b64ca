package pivot

import (
	"cmp"
	"maps"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/util/secret"

	"github.com/omnebula/omnebula/internal/addonuse"
)

// plan divides the source's objects. It takes what clusterctl would, and also what those objects name.
type plan struct {
	// members belong to the moving clusters.
	members objects
	// copied must be in the target before it is unpaused.
	copied objects
	// needed are those that something which stays cannot do without.
	needed objects
	// leaving are the copied ones that the source does not keep.
	leaving objects
}

// graph has the ties between the source's objects.
type graph struct {
	*situation
	dependents map[key][]object
	// uses are what an object needs without naming it.
	uses map[key][]object
}

func (s *situation) plan(options Options) plan {
	g := graph{situation: s, dependents: map[key][]object{}, uses: map[key][]object{}}
	for _, o := range s.source {
		for _, owner := range append(s.source.owners(o), s.source[s.softOwner(o)]) {
			if owner != nil {
				g.dependents[keyOf(owner)] = append(g.dependents[keyOf(owner)], o)
			}
		}
	}
	g.tieAddons()
	staying := s.source.where(func(o object) bool { return isCluster(o) && !slices.Contains(s.clusters, o) })
	p := plan{members: g.descendants(s.clusters)}
	others := g.descendants(append(staying.sorted(), s.source.where(s.runsElsewhere).sorted()...))
	// Tenants' instances and their passwords are all that ever leaves another namespace.
	ordered := s.source.where(s.isTenants)
	tenants := g.descendants(ordered.sorted())

	kept := func(o object) bool {
		return options.Keep != nil && !p.members.has(o) && options.Keep(kindOf(o).Group, o.GetKind(), o.GetNamespace(), o.GetName())
	}
	roots := maps.Clone(p.members)
	if len(staying.where(s.inNamespace)) == 0 {
		maps.Copy(roots, s.source.where(func(o object) bool { return !others.has(o) && !kept(o) && (ordered.has(o) || g.goesWithNamespace(o)) }))
	}
	p.copied = g.needs(roots, others)
	p.needed = g.needs(s.source.where(func(o object) bool {
		return !p.copied.has(o) || others.has(o) || (!s.inNamespace(o) && !tenants.has(o)) || s.hasRival(o) || kept(o)
	}), p.members)
	p.leaving = p.copied.where(func(o object) bool { return !p.needed.has(o) })
	return p
}

func (s *situation) inNamespace(o object) bool { return o.GetNamespace() == s.namespace }

// hasRival says that the target holds the same image in OpenNebula under an ID of its own. Then the source's object
// is left to the garbage collector, since only an ordinary deletion gives its hold up.
func (s *situation) hasRival(o object) bool {
	rival := s.target[keyOf(o)]
	return kindOf(o) == imageKind && rival != nil && !s.isArrival(rival) && text(rival, "spec", "ownerID") != text(o, "spec", "ownerID")
}

// softOwner returns the Cluster that an object belongs to by a label, a field or its name.
func (s *situation) softOwner(o object) key {
	if isCluster(o) || isInstance(o) {
		return key{}
	}
	name := cmp.Or(text(o, "spec", "clusterName"), o.GetLabels()[clusterv1.ClusterNameLabel])
	if name == "" && kindOf(o) == secretKind && len(o.GetOwnerReferences()) == 0 {
		name, _, _ = secret.ParseSecretName(o.GetName())
	}
	return key{clusterKind, o.GetNamespace(), name}
}

// goesWithNamespace says whether an object that no cluster needs follows the last cluster of its namespace.
func (g graph) goesWithNamespace(o object) bool {
	asked := g.labelled(o, clusterctlv1.ClusterctlMoveLabel) || g.labelled(o, clusterctlv1.ClusterctlMoveHierarchyLabel)
	if o.GetNamespace() == "" {
		return asked
	}
	return g.inNamespace(o) && (asked || inClusterAPI(kindOf(o).Group))
}

func (g graph) labelled(o object, label string) bool {
	_, onObject := o.GetLabels()[label]
	_, onKind := g.kinds[kindOf(o)].labels[label]
	return onObject || onKind
}

func (g graph) descendants(roots []object) objects {
	return closure(roots, func(o object) []object {
		return slices.DeleteFunc(slices.Clone(g.dependents[keyOf(o)]), isCluster)
	})
}

// needs returns the roots with what they name, their owners, and the parts of classes and the like.
// Only a name leads into the other side's clusters, and nothing leads to a Cluster.
func (g graph) needs(roots, otherSide objects) objects {
	return closure(roots.sorted(), func(o object) []object {
		next := g.source.owners(o)
		if g.bringsParts(o) {
			next = append(next, g.descendants([]object{o}).sorted()...)
		}
		next = append(slices.DeleteFunc(next, otherSide.has), g.uses[keyOf(o)]...)
		for _, ref := range referencesOf(o, g.kinds) {
			if named := g.source.find(ref); named != nil {
				next = append(next, named)
			}
		}
		return slices.DeleteFunc(next, isCluster)
	})
}

// bringsParts is false for a plan: it owns its instances' records, which go with their Clusters.
func (g graph) bringsParts(o object) bool {
	return kindOf(o) == classKind || kindOf(o) == resourceSetKind ||
		(kindOf(o) != addonuse.Plan && g.labelled(o, clusterctlv1.ClusterctlMoveHierarchyLabel))
}

func closure(roots []object, next func(object) []object) objects {
	found := objects{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if o := queue[0]; !found.has(o) {
			found.add(o)
			queue = append(queue, next(o)...)
		}
	}
	return found
}
