package opennebula

import (
	"context"
	"time"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

// PollWithin shortens the present pause between two lists to d, though not below BusyPoll. Whoever
// still waits after that list asks again, so polling slows down by itself when nothing is in flight.
func (s *Session) PollWithin(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d = max(d, s.timing.BusyPoll); d >= s.pause || s.trouble != nil {
		return
	}
	s.pause = d
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *Session) run(ctx context.Context) {
	var latest *Inventory
	for s.sleep(ctx) {
		inventory, err := s.poll(ctx, latest)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			s.failed(err)
			continue
		}
		s.succeeded(inventory)
		latest = inventory
	}
}

// poll has a slot of its own, and waits its turn among the other sessions for as long as that takes.
func (s *Session) poll(ctx context.Context, earlier *Inventory) (*Inventory, error) {
	leave, err := gates.enter(ctx, s.client.route)
	if err != nil {
		return nil, err
	}
	defer leave()
	return s.client.list(ctx, earlier)
}

// sleep waits until the next list is due, and reports whether the session is still open.
func (s *Session) sleep(ctx context.Context) bool {
	for {
		s.mu.Lock()
		due := s.polledAt.Add(s.pause)
		s.mu.Unlock()
		select {
		case <-ctx.Done():
			return false
		case <-time.After(time.Until(due)):
			return true
		case <-s.wake:
		}
	}
}

func (s *Session) succeeded(inventory *Inventory) {
	s.mu.Lock()
	earlier, recovered := s.inventory, s.trouble != nil
	s.inventory, s.trouble = inventory, nil
	s.polledAt, s.pause = time.Now(), s.timing.IdlePoll
	s.mu.Unlock()

	if recovered || earlier.Installation != inventory.Installation || !earlier.expiry.Equal(inventory.expiry) {
		s.forgetNames()
		s.notify()
	} else if labels := changedLabels(earlier, inventory); len(labels) > 0 {
		s.notify(labels...)
	}
}

func (s *Session) failed(err error) {
	trouble := progress.Waitf(shared.UnreachableReason, "cannot list VMs: %v", err)
	if KindOf(err) == Unauthenticated {
		trouble = progress.Waitf(shared.AuthenticationFailedReason, "%s", s.client.explainRefusal(err, s.CredentialExpiry(), time.Now()))
	}

	s.mu.Lock()
	earlier := s.trouble
	if earlier == nil {
		s.pause = 0
	}
	s.trouble = trouble
	s.polledAt, s.pause = time.Now(), min(max(2*s.pause, s.timing.BusyPoll), s.timing.IdlePoll)
	s.mu.Unlock()

	if earlier == nil || *earlier != *trouble {
		s.notify()
	}
}
