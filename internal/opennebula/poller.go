package opennebula

import (
	"context"
	"time"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

// pausePerVM keeps long lists, which are work for oned too, further apart than BusyPoll.
const pausePerVM = 10 * time.Millisecond

// PollWithin shortens the pause before the next list to d, as far as the list's length allows. Whoever
// still waits after that list asks again, so polling slows down by itself when nothing is in flight.
func (s *Session) PollWithin(d time.Duration) {
	if last := s.poller.LastKnown(); last != nil {
		d = max(d, s.timing.shortestPause(len(last.byID)))
	}
	s.poller.Hurry(d)
}

func (t Timing) shortestPause(vms int) time.Duration {
	return max(t.BusyPoll, min(time.Duration(vms)*pausePerVM, t.IdlePoll/2))
}

func (s *Session) run(ctx context.Context) {
	for s.poller.Sleep(ctx) {
		inventory, err := s.poll(ctx, s.poller.LastKnown())
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			s.failed(err)
			continue
		}
		s.succeeded(inventory)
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

func (s *Session) succeeded(inventory *Inventory) {
	if earlier := s.poller.Succeeded(inventory); earlier == nil || earlier.Installation != inventory.Installation || !earlier.expiry.Equal(inventory.expiry) {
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
	if s.poller.Failed(trouble) {
		s.notify()
	}
}
