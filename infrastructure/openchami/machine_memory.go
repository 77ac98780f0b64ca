package openchami

import (
	"fmt"
	"time"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// memory is what this process has learned about one machine. Losing it costs only time.
type memory struct {
	// inputs are the parts of the object whose edit may be the fix for a wait.
	inputs string

	// step is the one last tried, at actedAt. If it has to be tried again, cause says why and delay when.
	step    step
	actedAt time.Time
	cause   *progress.Wait
	delay   time.Duration

	lostRace bool
	// sawClaim is whether the last claim that was read was the machine's.
	sawClaim bool
	// sawStart is whether it also said that the node was started.
	sawStart bool
	// claimedAt is no earlier than the claim, and unansweredAt is when a write last went unanswered.
	claimedAt, unansweredAt time.Time
	// switchedTo is the power state last asked for, at switchedAt.
	switchedTo chami.PowerState
	switchedAt time.Time
	// stoppingSince is when the release first tried to turn the node off.
	stoppingSince time.Time
}

// try runs a step, unless it had to wait too recently. The work queue cannot space calls out, since any watch
// event would cut its delay short.
func (mem *memory) try(next step, timing Timing, run func() error) error {
	if next != mem.step {
		mem.forgetTrouble()
	}
	if remaining := time.Until(mem.actedAt.Add(mem.delay)); mem.cause != nil && remaining > 0 {
		return mem.cause.RetryAfter(remaining)
	}
	err := run()
	wait := progress.AsWait(err)
	if err != nil && wait == nil {
		return err
	}
	if wait == nil || mem.cause == nil || wait.Reason != mem.cause.Reason {
		mem.delay = 0
	}
	mem.step, mem.actedAt, mem.cause = next, time.Now(), wait
	if wait == nil {
		return nil
	}
	mem.delay = min(max(2*mem.delay, timing.FirstRetry), timing.SlowestRetry)
	return wait.RetryAfter(mem.delay)
}

func (mem *memory) forgetTrouble() { mem.cause, mem.delay = nil, 0 }

type memories struct{ apiobject.Memories[memory] }

func (ms *memories) of(m *infrav1.OpenCHAMIMachine) *memory {
	mem := ms.Of(m, func() *memory { return &memory{claimedAt: time.Now()} })
	if inputs := fmt.Sprint(m.Generation, " ", m.Annotations[infrav1.PoweredOffAnnotation]); inputs != mem.inputs {
		mem.inputs, mem.step = inputs, ""
	}
	return mem
}
