package cli

import (
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// printPhase plays one phase, with the clock in the test's hands.
func printPhase(width, waitLines int) string {
	var out strings.Builder
	now := time.Unix(0, 0)
	p := &phasePrinter{out: &out, start: now, waitLines: waitLines, waitLabel: "waiting for: ", width: func() int { return width }, now: func() time.Time { return now }}
	pass := func(d time.Duration) {
		p.mu.Lock()
		now = now.Add(d)
		p.mu.Unlock()
		p.tick()
	}
	p.Begin("Wait")
	p.Waiting("a host\x1b[2J with\nroom for the VM")
	pass(time.Second)
	pass(time.Second)
	pass(time.Minute)
	p.Note("one\ntwo")
	p.End(errors.New("no"))
	return out.String()
}

func TestPhasesInALog(t *testing.T) {
	NewWithT(t).Expect(printPhase(0, 0)).To(Equal(`[00:00] Wait
[00:01]   waiting for: a host [2J with room for the VM
[01:02]   waiting for: a host [2J with room for the VM
[01:02]   one
[01:02]   two
[01:02] Wait: stopped after 1m2s
`))
}

func TestPhasesOnATerminal(t *testing.T) {
	g, out := NewWithT(t), printPhase(26, 0)
	g.Expect(out).To(ContainSubstring(clearLine + "[00:02] Wait (2s): a host" + clearLine))
	g.Expect(strings.Count(out, "room for the VM\n")).To(Equal(1))
	g.Expect(out).To(HaveSuffix(clearLine + "[01:02] Wait: stopped after 1m2s\n"))
}

func TestAWaitBelowItsPhaseIsRedrawnFromThePhasesLine(t *testing.T) {
	NewWithT(t).Expect(printPhase(30, 2)).To(ContainSubstring(
		clearLine + "[00:02] Wait (2s)\n        a host [2J with room\n        for the VM" + cursorUp + cursorUp + clearLine))
}
