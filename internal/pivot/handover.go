package pivot

import (
	"context"
	"fmt"
	"slices"
)

// leave fences one of the source's objects.
func leave(o object) {
	m := markOf(o)
	m.Step = left
	setMark(o, m)
	fence(o)
}

// handOver is all that follows the point of no return.
func (m *mover) handOver(ctx context.Context, s *situation) error {
	if err := m.checkInTarget(s); err != nil {
		return err
	}
	if err := m.note(s, Both); err != nil {
		return err
	}
	departures, arrivals := s.departures(), s.arrivals()
	for _, o := range slices.Backward(clustersLast(departures)) {
		if err := m.source.amend(ctx, o, leave); err != nil {
			return err
		}
	}
	for _, o := range clustersLast(arrivals) {
		m.waiting("the target to be unpaused")
		if err := m.target.amend(ctx, o, unmark); err != nil {
			return err
		}
	}
	if !m.proven {
		if err := repeat(ctx, m.waiting, func(ctx context.Context) error { return m.target.reconciles(ctx, m.options, s.names) }); err != nil {
			return err
		}
		m.proven = true
		return errAgain
	}
	if len(departures) > 0 {
		m.waiting("the source to be cleared")
		return orAgain(m.source.erase(ctx, s.source, departures))
	}
	if err := m.folder.dropSecrets(); err != nil {
		return err
	}
	return m.note(s, Target)
}

// checkInTarget keeps the source's objects from being deleted while they may be the only ones, and an
// incomplete copy from being unpaused.
func (m *mover) checkInTarget(s *situation) error {
	released := false
	for _, name := range s.names {
		cluster := s.target[s.clusterKey(name)]
		switch {
		case cluster == nil && len(s.clusters) == 0:
			return fmt.Errorf("there is no Cluster %s in namespace %s of the source", name, s.namespace)
		case cluster == nil:
			return fmt.Errorf("the source has given up Cluster %s, but the target no longer has it; the source's objects are kept, paused (see docs/moving.md)", name)
		case len(s.clusters) == 0 && hasAnnotation(cluster, markAnnotation):
			return fmt.Errorf("the source has no Cluster %s, and the target's is paused by an unfinished move (see docs/moving.md)", name)
		}
		released = released || !s.isArrival(cluster)
	}
	for _, o := range s.departures().sorted() {
		if !released && !s.target.has(o) {
			return fmt.Errorf("%s has vanished from the target, which stays paused; the source's objects are kept (see docs/moving.md)", keyOf(o))
		}
	}
	return nil
}

// clustersLast sorts the objects so that the first Cluster, whose mark decides the move, is the very last.
func clustersLast(all objects) []object {
	clusters := all.where(isCluster).sorted()
	slices.Reverse(clusters)
	return append(all.where(func(o object) bool { return !isCluster(o) }).sorted(), clusters...)
}
