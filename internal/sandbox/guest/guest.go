package guest

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

// guest is one machine's Talos as the outside sees it: its power, and the goroutine that runs it.
type guest struct {
	machine Machine
	session *omni.Session
	wake    chan struct{}
	system  *system

	mu    sync.Mutex
	power power
	// rejoinAt is when the system wants to try joining again; zero if it does not.
	rejoinAt time.Time
	observed Status
}

// power is what the outside does to a guest.
type power struct {
	running bool
	hung    bool
	gone    bool
	// interrupted says that the guest was stopped since it last looked, however briefly.
	interrupted bool
	// boot is a bare-metal node's latest start.
	boot openchami.Boot
	// seenAt is when the latest poll began.
	seenAt time.Time
}

func (p power) awake() bool { return p.running && !p.hung }

func newGuest(fleet *Fleet, machine Machine) *guest {
	machine.TalosVersion = cmp.Or(machine.TalosVersion, fleet.options.TalosVersion)
	g := &guest{machine: machine, session: fleet.options.Omni.NewSession(machine.Hardware), wake: make(chan struct{}, 1)}
	g.system = newSystem(fleet, machine, g.session, g.wake)
	return g
}

// run sleeps unless something has changed, so an idle guest costs nothing.
func (g *guest) run(ctx context.Context) {
	defer g.system.stopKubelet()
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-g.wake:
		case <-g.session.Changed():
		case <-due:
		}
		power := g.takePower()
		wait := g.system.step(ctx, power)
		g.record()
		if due = nil; wait > 0 {
			due = time.After(wait)
		} else if power.gone {
			return
		}
	}
}

func (g *guest) takePower() power {
	g.mu.Lock()
	defer g.mu.Unlock()
	taken := g.power
	g.power.interrupted = false
	return taken
}

func (g *guest) record() {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := g.system
	g.rejoinAt = s.rejoinAt
	g.observed = Status{Hostname: s.report.Hostname, Joined: s.joined, Stage: s.report.Stage, Refusal: s.refusal, ConfigError: s.report.ConfigError}
	if s.metal != nil {
		s.metal.describe(&g.observed)
	}
}

func (g *guest) status() Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	status := g.observed
	status.Name, status.InstanceID, status.UUID = g.machine.Name, g.machine.InstanceID, g.machine.UUID
	status.Running, status.Hung = g.power.running, g.power.hung
	return status
}

// observe takes the result of a poll. A power cycle ends a hang.
func (g *guest) observe(machine Machine, seenAt time.Time) {
	g.change(func(p *power) {
		p.hung = p.hung && machine.Running && p.boot.Count == machine.boot.Count
		p.running, p.boot, p.seenAt = machine.Running, machine.boot, seenAt
	})
}

func (g *guest) setHung(hung bool) { g.change(func(p *power) { p.hung = hung }) }

func (g *guest) remove() { g.change(func(p *power) { p.running, p.gone = false, true }) }

func (g *guest) change(apply func(*power)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	wasAwake, boots := g.power.awake(), g.power.boot.Count
	apply(&g.power)
	awake, reset := g.power.awake(), g.power.boot.Count != boots
	if wasAwake && (!awake || reset) {
		g.power.interrupted = true
		g.session.Drop()
	}
	rejoinDue := awake && !g.rejoinAt.IsZero() && g.power.seenAt.After(g.rejoinAt)
	if awake != wasAwake || reset || rejoinDue || g.power.gone {
		signal(g.wake)
	}
}

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
