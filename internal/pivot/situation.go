package pivot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/omnebula/omnebula/internal/addonuse"
)

// situation is what one look at both management clusters found.
type situation struct {
	namespace      string
	kinds          kinds
	source, target objects

	// move is the ID in the marks.
	move string
	// names are of all clusters of the move, sorted, and clusters are those of them that the source has.
	names    []string
	clusters []object
	// step is the furthest that a Cluster of the source is at, or "" if the move has not begun.
	step step
	// boundFor is the identity of the target that the move began with.
	boundFor string
}

func (m *mover) look(ctx context.Context) (*situation, error) {
	s := &situation{namespace: m.options.Namespace, source: objects{}, target: objects{}}
	var err error
	if m.kinds == nil {
		if m.kinds, err = m.source.kinds(ctx); err != nil {
			return nil, err
		}
		if m.providers, err = m.source.providers(ctx); err != nil {
			m.kinds = nil
			return nil, err
		}
		maps.DeleteFunc(m.kinds, func(kind schema.GroupKind, _ kindInfo) bool { return m.options.WithoutAddons && addonuse.IsKind(kind) })
	}
	s.kinds = m.kinds
	// Clusters of other namespaces may use a class of this one.
	if err := m.source.read(ctx, s.source, kinds{clusterKind: s.kinds[clusterKind]}, ""); err != nil {
		return nil, err
	}
	if err := s.choose(m.source.identity, m.options.Clusters); err != nil {
		return nil, err
	}
	// Later looks keep to these, whatever comes into the namespace or leaves it.
	m.options.Clusters = s.names
	if m.target != nil && s.boundFor != "" && s.boundFor != m.target.identity {
		return nil, fmt.Errorf("%s is on its way to another management cluster than this target; finish or abort that move first", keyOf(s.clusters[0]))
	}

	namespaces := []string{s.namespace}
	for _, cluster := range s.clusters {
		if namespace := text(cluster, "spec", "topology", "classRef", "namespace"); namespace != "" {
			namespaces = append(namespaces, namespace)
		}
	}
	// These are the other namespaces whose Secrets matter.
	homes, err := m.readInstances(ctx, s)
	if err != nil {
		return nil, err
	}
	// As in clusterctl, an identity without a namespace may own Secrets in its provider's.
	for _, p := range m.providers {
		if p.kind == clusterctlv1.InfrastructureProviderType {
			homes = append(homes, p.namespace)
		}
	}
	// The Clusters stay as first read, so that a write to one fails unless the step is still what was seen.
	clusters := s.source.where(isCluster)
	for side, into := range map[*side]objects{m.source: s.source, m.target: s.target} {
		if side == nil {
			continue
		}
		if err := side.read(ctx, into, s.kinds, sorted(namespaces)...); err != nil {
			return nil, err
		}
		if err := side.read(ctx, into, kinds{secretKind: s.kinds[secretKind]}, sorted(homes)...); err != nil {
			return nil, err
		}
	}
	for _, cluster := range clusters {
		s.source.add(cluster)
	}
	return s, nil
}

// choose finds the move's clusters, and how far their marks say it has come.
func (s *situation) choose(sourceIdentity string, wanted []string) error {
	var begun mark
	for _, cluster := range s.source.sorted() {
		if cluster.GetNamespace() != s.namespace || (len(wanted) > 0 && !slices.Contains(wanted, cluster.GetName())) {
			continue
		}
		s.names = append(s.names, cluster.GetName())
		switch m := markOf(cluster); {
		case m.Move == "" && hasAnnotation(cluster, markAnnotation):
			return fmt.Errorf("%s has an annotation %s that cannot be read", keyOf(cluster), markAnnotation)
		case m.Step == arriving:
			return fmt.Errorf("%s is still arriving in the source; finish or abort that move first", keyOf(cluster))
		case m.Move != "" && begun.Move == "":
			begun = m
		}
	}
	if len(wanted) > 0 {
		s.names = sorted(wanted)
	}
	switch {
	case len(s.names) == 0:
		return fmt.Errorf("the source has no Cluster in namespace %s", s.namespace)
	case begun.Move == "":
		sum := sha256.Sum256([]byte(strings.Join(append([]string{sourceIdentity, s.namespace}, s.names...), "/")))
		s.move = hex.EncodeToString(sum[:8])
	case len(wanted) > 0 && !slices.Equal(s.names, begun.Clusters):
		return fmt.Errorf("a move of %s has begun; finish or abort it first, naming just those", strings.Join(begun.Clusters, ", "))
	default:
		s.move, s.names, s.boundFor = begun.Move, begun.Clusters, begun.Target
	}
	for _, name := range s.names {
		cluster := s.source[s.clusterKey(name)]
		if cluster == nil {
			continue
		}
		s.clusters = append(s.clusters, cluster)
		order := []step{"", leaving, returning, left}
		if m := markOf(cluster); m.Move != "" && m.Move != s.move {
			return fmt.Errorf("%s is part of another move; finish or abort that first", keyOf(cluster))
		} else if slices.Index(order, m.Step) > slices.Index(order, s.step) {
			s.step = m.Step
		}
	}
	return nil
}

func (s *situation) clusterKey(name string) key { return key{clusterKind, s.namespace, name} }

// departures are the source's objects with this move's mark.
func (s *situation) departures() objects {
	return s.source.where(func(o object) bool { return markOf(o).Move == s.move && markOf(o).Step != arriving })
}

// arrivals are the copies that this move has made and not yet released.
func (s *situation) arrivals() objects { return s.target.where(s.isArrival) }

func (s *situation) isArrival(o object) bool {
	m := markOf(o)
	return m.Move == s.move && m.Step == arriving
}
