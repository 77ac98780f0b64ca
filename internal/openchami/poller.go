package openchami

import (
	"context"
	"time"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

// PollWithin shortens the pause before the next poll to d, though not below BusyPoll. Whoever still
// waits after that poll asks again, so polling slows down by itself when nothing is in flight.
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
	smd, boot := s.smd, s.boot
	smd.slots, boot.slots = nil, nil
	mayRelease := false
	for s.sleep(ctx) {
		inventory, err := readInventory(ctx, smd, s.bootStore(boot))
		if err == nil && !mayRelease {
			err = proveRelease(ctx, smd)
			mayRelease = err == nil
		}
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			s.failed(err)
		default:
			s.succeeded(inventory)
		}
	}
}

// sleep waits until the next poll is due, and reports whether the session is still open.
func (s *Session) sleep(ctx context.Context) bool {
	for {
		s.mu.Lock()
		due := s.polledAt.Add(s.pause)
		s.mu.Unlock()
		select {
		case <-ctx.Done():
			return false
		case <-s.wake:
		case <-time.After(time.Until(due)):
			s.startPoll()
			return true
		}
	}
}

// startPoll resets the pause before the poll, so that a PollWithin during it counts for the next one:
// this one may have read too early for that caller.
func (s *Session) startPoll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trouble == nil {
		s.pause = s.timing.IdlePoll
	}
}

func (s *Session) succeeded(inventory *Inventory) {
	s.mu.Lock()
	earlier, recovered := s.inventory, s.trouble != nil
	s.inventory, s.trouble, s.polledAt = inventory, nil, time.Now()
	if recovered {
		s.pause = s.timing.IdlePoll
	}
	s.mu.Unlock()

	if recovered {
		s.notify()
	} else if subjects := changedSubjects(earlier, inventory); len(subjects) > 0 {
		s.notify(subjects...)
	}
}

func (s *Session) failed(err error) {
	reason := shared.UnreachableReason
	if kind := KindOf(err); kind == Unauthenticated || kind == Forbidden {
		reason = shared.AuthenticationFailedReason
	}
	trouble := progress.Waitf(reason, "%v", s.advised(err))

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
