package opennebula

import (
	"time"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
)

// memory is what this process has learned about one machine. Losing it costs only time: a new memory
// assumes that anything may have happened until just now. No stored time is ever compared with a clock.
type memory struct {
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

type memories struct{ apiobject.Memories[memory] }

func (ms *memories) of(m *infrav1.OpenNebulaMachine) *memory {
	now := time.Now()
	mem := ms.Of(m, func() *memory { return &memory{touchedAt: now, attemptEndedAt: now} })
	if m.Generation > mem.generation {
		// An edit may be the fix, and a deletion should not queue behind a failing create.
		mem.generation, mem.create, mem.confirm = m.Generation, backoff{}, backoff{}
	}
	if apiobject.IsDeleting(m) && !mem.deleting {
		// The mark is checked on a list newer than the deletion.
		mem.deleting, mem.touchedAt, mem.terminations, mem.terminate = true, now, 0, backoff{}
	}
	return mem
}
