package openchami

import (
	"context"
	"time"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

// PollWithin shortens the pause before the next poll to d, though not below BusyPoll. Whoever still
// waits after that poll asks again, so polling slows down by itself when nothing is in flight.
func (s *Session) PollWithin(d time.Duration) { s.poller.Hurry(d) }

func (s *Session) run(ctx context.Context) {
	smd, boot := s.smd, s.boot
	smd.slots, boot.slots = nil, nil
	mayRelease := false
	for s.poller.Sleep(ctx) {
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

func (s *Session) succeeded(inventory *Inventory) {
	if earlier := s.poller.Succeeded(inventory); earlier == nil {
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
	if s.poller.Failed(trouble) {
		s.notify()
	}
}
