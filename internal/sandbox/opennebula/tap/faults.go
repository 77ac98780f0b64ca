package tap

import (
	"slices"
	"time"
)

// Loss describes replies to lose. The calls take effect, and their callers see a dropped connection.
type Loss struct {
	// Methods are the methods concerned, such as "one.vm.allocate".
	Methods []string
	// Count is how many replies are lost, of all those methods together.
	Count int
	// ThenDown takes the tap down with the last of them, so that a test can act before the caller looks again.
	ThenDown bool
}

// CreateMethods returns the methods that create a VM.
func CreateMethods() []string {
	return []string{"one.vm.allocate", "one.template.instantiate"}
}

type faults struct {
	loss  Loss
	down  bool
	delay time.Duration
	// hang is closed when hanging ends.
	hang chan struct{}
}

// fate is what becomes of one call.
type fate struct {
	down, lose bool
	hang       <-chan struct{}
	delay      time.Duration
}

func (t *Tap) admit(method string) fate {
	t.mu.Lock()
	defer t.mu.Unlock()
	if method != "" {
		t.counts[method]++
	}
	f := &t.faults
	if f.down || f.hang != nil {
		return fate{down: f.down, hang: f.hang}
	}
	if f.loss.Count > 0 && slices.Contains(f.loss.Methods, method) {
		f.loss.Count--
		f.down = f.loss.Count == 0 && f.loss.ThenDown
		return fate{lose: true}
	}
	return fate{delay: f.delay}
}

// LoseReplies loses the next replies that match, in place of any loss ordered before.
func (t *Tap) LoseReplies(loss Loss) {
	t.mu.Lock()
	defer t.mu.Unlock()
	loss.Methods = slices.Clone(loss.Methods)
	t.faults.loss = loss
}

// RepliesToLose is how many of the calls that LoseReplies waits for have yet to come.
func (t *Tap) RepliesToLose() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.faults.loss.Count
}

// Down drops every call without forwarding it, until Clear.
func (t *Tap) Down() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults.down = true
}

// Hang leaves every call unanswered, and never forwards it. Clear drops the calls that still wait.
func (t *Tap) Hang() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.faults.hang == nil {
		t.faults.hang = make(chan struct{})
	}
}

// Slow holds every call back for a while before forwarding it, until Clear.
func (t *Tap) Slow(delay time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults.delay = delay
}

// Clear ends all faults.
func (t *Tap) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.faults.hang != nil {
		close(t.faults.hang)
	}
	t.faults = faults{}
}
