package opennebula

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

// memory is what this process has learned about one machine. Losing it costs only time: a new memory
// assumes that anything may have happened until just now. No stored time is ever compared with a clock.
type memory struct {
	uid        types.UID
	generation int64
	deleting   bool

	// touchedAt is when the machine's VMs were last acted on. An older list proves no absence.
	touchedAt time.Time
	// attemptEndedAt is when the last create without a known outcome stopped being listened to.
	attemptEndedAt time.Time
	// gone bridges the time until the cache shows status.identity.gone.
	gone bool
	// terminations counts the accepted requests to terminate.
	terminations int

	awaited      string
	awaitedSince time.Time

	create, confirm, terminate, blank backoff
	retries                           retries
}

// pace returns how soon to look again for an awaited change: the longer it takes, the less often.
func (m *memory) pace(awaited string, timing Timing) time.Duration {
	if m.awaited != awaited {
		m.awaited, m.awaitedSince = awaited, time.Now()
	}
	return min(max(time.Since(m.awaitedSince)/4, timing.BusyPoll), timing.IdlePoll)
}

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

// memories needs no lock per memory, because one object is never reconciled twice at once.
type memories struct {
	mu  sync.Mutex
	all map[client.ObjectKey]*memory
}

func (ms *memories) of(m *infrav1.OpenNebulaMachine) *memory {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	key, now := client.ObjectKeyFromObject(m), time.Now()
	mem := ms.all[key]
	if mem == nil || mem.uid != m.UID {
		if ms.all == nil {
			ms.all = map[client.ObjectKey]*memory{}
		}
		mem = &memory{uid: m.UID, touchedAt: now, attemptEndedAt: now}
		ms.all[key] = mem
	}
	if m.Generation > mem.generation {
		// An edit may be the fix, and a deletion should not queue behind a failing create.
		mem.generation, mem.create, mem.confirm = m.Generation, backoff{}, backoff{}
	}
	if isDeleting(m) && !mem.deleting {
		// The mark is checked on a list newer than the deletion.
		mem.deleting, mem.touchedAt, mem.terminations, mem.terminate = true, now, 0, backoff{}
	}
	return mem
}

func (ms *memories) forget(key client.ObjectKey) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	delete(ms.all, key)
}
