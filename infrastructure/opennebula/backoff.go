package opennebula

import (
	"time"

	"github.com/omnebula/omnebula/internal/progress"
)

// backoff spaces out one kind of call. The work queue cannot, since any watch event would cut its delay short.
type backoff struct {
	delay     time.Duration
	notBefore time.Time
	// cause is what the last call ran into, if anything.
	cause *progress.Wait
}

func (b *backoff) remaining() time.Duration { return time.Until(b.notBefore) }

// extend starts the next, longer pause.
func (b *backoff) extend(cause *progress.Wait, timing Timing) {
	b.delay = min(max(2*b.delay, timing.FirstRetry), timing.SlowestRetry)
	b.notBefore, b.cause = time.Now().Add(b.delay), cause
}

// try runs call unless an earlier one had to wait too recently, in which case that wait stands.
func (b *backoff) try(timing Timing, call func() error) error {
	if remaining := b.remaining(); remaining > 0 {
		return b.cause.RetryAfter(remaining)
	}
	err := call()
	if wait := progress.AsWait(err); wait != nil && !isInterim(wait) && !awaitsImage(wait) {
		b.extend(wait, timing)
		return wait.RetryAfter(b.delay)
	}
	return err
}
