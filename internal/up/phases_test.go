package up

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/pivot"
)

func moveAt(holder pivot.Holder) pivot.Status { return pivot.Status{Begun: true, Holder: holder} }

func TestPhasesLeft(t *testing.T) {
	const (
		check, start, apply, wait, install = PhaseCheck, PhaseSeed, PhaseApply, PhaseProvision, PhaseInstall
		move, prove, write, remove         = PhaseMove, PhaseProve, PhaseKubeconfig, PhaseRemoveSeed
	)
	applied := func(change func(*situation)) situation {
		s := situation{made: true, localSeed: true, seedOnDisk: true}
		change(&s)
		return s
	}
	for name, c := range map[string]struct {
		situation
		up, abort       []Phase
		upErr, abortErr error
	}{
		"new": {situation: situation{edited: true, localSeed: true},
			up: []Phase{check, start, apply, wait, install, move, prove, write, remove}, abort: []Phase{remove}},
		"new, in an existing seed": {situation: situation{edited: true},
			up: []Phase{check, start, apply, wait, install, move, prove, write}},
		"only a seed, no pivot": {situation: situation{edited: true, localSeed: true, seedOnDisk: true, noPivot: true},
			up: []Phase{check, start, apply, wait, write}, abort: []Phase{remove}},
		"stopped": {situation: applied(func(s *situation) { s.stage = stopped }),
			up: []Phase{check, start, wait, install, move, prove, write, remove}, abort: []Phase{start, PhaseDelete, remove}},
		"applied in an existing seed": {situation: situation{made: true},
			up: []Phase{check, start, wait, install, move, prove, write}, abort: []Phase{start, PhaseDelete}},
		"edited once the move has begun": {situation: applied(func(s *situation) { s.move, s.edited = moveAt(pivot.Source), true }),
			up: []Phase{start, move, prove, write, remove}, abort: []Phase{start, PhaseUndoMove, PhaseDelete, remove}},
		"no pivot, too late": {situation: applied(func(s *situation) { s.move, s.noPivot = moveAt(pivot.Both), true }),
			upErr: errMoving, abortErr: errPastReturn},
		"moved": {situation: applied(func(s *situation) { s.move = moveAt(pivot.Target) }),
			up: []Phase{start, prove, write, remove}, abortErr: errPastReturn},
		"moved, and the seed lost": {situation: applied(func(s *situation) { s.move, s.seedOnDisk = moveAt(pivot.Target), false }),
			up: []Phase{prove, write}, abortErr: errPastReturn},
		"the seed lost": {situation: applied(func(s *situation) { s.seedOnDisk = false }),
			upErr: errSeedLost, abortErr: errSeedLost},
		"the seed half removed": {situation: applied(func(s *situation) { s.stage, s.seedOnDisk = leaving, false }),
			up: []Phase{write, remove}, abortErr: errPastReturn},
		"done, and edited": {situation: applied(func(s *situation) { s.stage, s.seedOnDisk, s.edited = done, false, true }),
			up: []Phase{write}, abortErr: errSelfManaged},
		"half aborted": {situation: applied(func(s *situation) { s.stage = aborting }),
			upErr: errAborting, abort: []Phase{start, PhaseDelete, remove}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			phases, err := planUp(c.situation)
			g.Expect([]any{phases, err}).To(Equal([]any{c.up, c.upErr}))
			phases, err = planAbort(c.situation)
			g.Expect([]any{phases, err}).To(Equal([]any{c.abort, c.abortErr}))
		})
	}
}

// world plays the phases, with a chance of a kill between any two of their effects.
type world struct {
	situation
	g      Gomega
	random *rand.Rand
	// odds is one in how many effects is the last of a run, or 0.
	odds                       int
	inSeed, inTarget, machines bool
	installed, proven          bool
}

func (w *world) effectsOf(phase Phase) []func() {
	return map[Phase][]func(){
		PhaseSeed: {func() { w.seedOnDisk = w.localSeed }},
		PhaseApply: {func() { w.made, w.stage = true, working }, func() {
			w.g.Expect(w.move.Begun || w.inTarget).To(BeFalse(), "objects are applied to the seed after the move has begun")
			w.g.Expect(w.machines && !w.inSeed).To(BeFalse(), "machines are made twice")
			w.inSeed, w.machines = true, true
		}, func() { w.edited = false }},
		PhaseInstall: {func() { w.stage = working }, func() { w.installed = true }},
		PhaseMove: {func() {
			w.g.Expect(w.installed).To(BeTrue())
			if !w.move.Begun {
				w.move = moveAt(pivot.Source)
			}
		}, func() { w.inTarget = true }, func() { w.move = moveAt(pivot.Both) }, func() { w.inSeed = false }, func() { w.move = moveAt(pivot.Target) }},
		PhaseProve: {func() { w.proven = w.inTarget }},
		PhaseUndoMove: {func() {
			w.g.Expect(w.move.Holder).To(Equal(pivot.Source))
			w.inTarget = false
		}, func() { w.move = pivot.Status{} }},
		PhaseDelete: {func() { w.stage = aborting }, func() {
			w.g.Expect(w.inTarget).To(BeFalse(), "the seed deletes what the cluster holds")
			w.inSeed, w.machines, w.installed = false, false, false
		}, func() { w.made = false }},
		PhaseRemoveSeed: {func() {
			if w.made {
				w.stage = leaving
			}
		}, func() {
			w.g.Expect(w.localSeed).To(BeTrue(), "an existing seed is removed")
			w.g.Expect(w.inSeed || (w.machines && !w.proven)).To(BeFalse(), "the seed is removed too early")
			w.seedOnDisk = false
		}},
	}[phase]
}

// play reports whether the run came to its end.
func (w *world) play(plan func(situation) ([]Phase, error), end func()) bool {
	phases, err := plan(w.situation)
	if err != nil {
		return false
	}
	var effects []func()
	for _, phase := range phases {
		effects = append(effects, w.effectsOf(phase)...)
	}
	for _, effect := range append(effects, end) {
		if w.odds > 0 && w.random.IntN(w.odds) == 0 {
			return false
		}
		effect()
	}
	return true
}

func (w *world) up() bool {
	return w.play(planUp, func() {
		if w.noPivot && w.stage != done {
			w.stage = stopped
		} else {
			w.stage = done
		}
	})
}

func (w *world) abort() bool {
	return w.play(planAbort, func() {
		w.g.Expect(w.machines || w.inSeed || w.inTarget || w.seedOnDisk).To(BeFalse(), "an abort leaves something")
		w.situation = situation{localSeed: w.localSeed, edited: true}
	})
}

func TestAnyHistoryEndsAsACleanRun(t *testing.T) {
	for seed := range uint64(2000) {
		w := &world{random: rand.New(rand.NewPCG(seed, 0)), odds: 6, situation: situation{edited: true, localSeed: seed%3 > 0}}
		w.g = NewGomega(func(message string, _ ...int) { t.Fatal(fmt.Sprintf("seed %d: ", seed), message) })
		for range w.random.IntN(12) {
			w.noPivot, w.edited = w.random.IntN(4) == 0, w.edited || w.random.IntN(3) == 0
			if w.random.IntN(4) == 0 {
				w.abort()
			} else {
				w.up()
			}
		}
		w.odds, w.noPivot = 0, false
		if w.stage == aborting {
			w.g.Expect(w.abort()).To(BeTrue())
		}
		w.g.Expect(w.up()).To(BeTrue())
		w.g.Expect([]bool{w.machines, w.inTarget, w.proven, w.inSeed, w.seedOnDisk}).To(Equal([]bool{true, true, true, false, false}))
	}
}
