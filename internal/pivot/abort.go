package pivot

import (
	"context"
	"fmt"
)

func (m *mover) abort(ctx context.Context) error {
	s, err := m.look(ctx)
	if err != nil {
		return err
	}
	if s.step == left {
		return fmt.Errorf("%w: finish it, and then move back", ErrPastReturn)
	}
	for _, name := range s.names {
		// Then the target's copy may be the only one.
		if k := s.clusterKey(name); s.source[k] == nil && s.target[k] != nil {
			return fmt.Errorf("%w: only the target has %s", ErrPastReturn, k)
		}
	}
	return m.giveBack(ctx, s)
}

// giveBack returns nil once the target has no copy, and the source no mark.
func (m *mover) giveBack(ctx context.Context, s *situation) error {
	departures := s.departures()
	if s.step == leaving {
		order := clustersLast(departures)
		return orAgain(m.source.edit(ctx, order[len(order)-1], func(o object) {
			begun := markOf(o)
			begun.Step = returning
			setMark(o, begun)
		}))
	}
	if arrivals := s.arrivals(); len(arrivals) > 0 {
		m.waiting("the copies to be removed from the target")
		return orAgain(m.target.erase(ctx, s.target, arrivals))
	}
	for _, o := range clustersLast(departures) {
		m.waiting("the source to be unpaused")
		if err := m.source.amend(ctx, o, unmark); err != nil {
			return err
		}
	}
	return m.folder.forget()
}
