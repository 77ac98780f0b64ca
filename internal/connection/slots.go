package connection

import (
	"context"
	"sync/atomic"
	"time"
)

// Patience is how long a caller waits for other callers' calls before it is turned away.
const Patience = time.Second

// Slots bounds the calls under way to one server, so that one which hangs holds only a few of the manager's workers.
// Nil has no bound.
type Slots struct {
	taken      chan struct{}
	lastTaking atomic.Pointer[time.Time]
}

// NewSlots returns room for n calls.
func NewSlots(n int) *Slots {
	s := &Slots{taken: make(chan struct{}, n)}
	s.lastTaking.Store(new(time.Now()))
	return s
}

// Enter takes a slot, which the caller must leave, or reports that there is none. Patience runs from the start of
// the latest call: were it each caller's own, a long queue behind a server that hangs would keep all workers waiting.
func (s *Slots) Enter(ctx context.Context) (leave func(), entered bool) {
	if s == nil {
		return func() {}, true
	}
	select {
	case s.taken <- struct{}{}:
	default:
		select {
		case s.taken <- struct{}{}:
		case <-time.After(Patience - time.Since(*s.lastTaking.Load())):
			return nil, false
		case <-ctx.Done():
			return nil, false
		}
	}
	s.lastTaking.Store(new(time.Now()))
	return func() { <-s.taken }, true
}
