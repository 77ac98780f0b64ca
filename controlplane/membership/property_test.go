package membership

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// world plays core, the infrastructure and an Omni that does whatever it is told, so that only the
// decisions stand between a user's whims and the loss of quorum.
type world struct {
	t        *testing.T
	random   *rand.Rand
	replicas int
	surge    bool
	made     int
	machines []Machine
}

func (w *world) observe() Cluster {
	c := cluster(w.replicas, slices.Clone(w.machines)...)
	c.Surge = w.surge || w.replicas < 3
	return c
}

func (w *world) find(name string) *Machine {
	return &w.machines[slices.IndexFunc(w.machines, func(m Machine) bool { return m.Name == name })]
}

func (w *world) decide() {
	c := w.observe()
	for _, step := range c.Steps() {
		switch m := w.find(step.Machine.Name); step.Action {
		case Hook:
			m.Hooked = true
		case Render:
			if !m.Hooked {
				w.t.Fatalf("%s joined without a hook", m.Name)
			}
			m.InSet, m.Installed = true, true
		case Remove:
			if !m.Drained {
				w.t.Fatalf("%s was removed undrained", m.Name)
			}
			m.InSet = false
		case Release, Abandon:
			w.machines = slices.DeleteFunc(w.machines, func(other Machine) bool { return other.Name == step.Machine.Name })
		case Leave:
		}
	}
	switch scaling := c.Scale(); {
	case scaling.Create:
		w.made++
		m := member(fmt.Sprint("m", w.made), unbooted)
		m.Created = start.Add(time.Duration(w.made) * time.Hour)
		w.machines = append(w.machines, m)
	case scaling.Delete != "":
		w.find(scaling.Delete).Deleting = true
	}
}

// advance lets each machine take its next step, or dawdle.
func (w *world) advance() {
	for i := range w.machines {
		switch m := &w.machines[i]; {
		case w.random.IntN(2) == 0:
		case m.Deleting && !m.Drained:
			m.Drained = true
		case m.Gone:
		case !m.Registered:
			m.Registered, m.Connected = true, true
		case m.InSet:
			m.Running, m.Voter = true, true
		case m.Installed:
			outside(m)
		}
	}
}

func (w *world) meddle() {
	m := &w.machines[w.random.IntN(len(w.machines))]
	switch w.random.IntN(12) {
	case 0:
		w.replicas = []int{1, 3, 5}[w.random.IntN(3)]
	case 1:
		m.Deleting = true
	case 2:
		for i := range w.machines {
			old(&w.machines[i])
		}
	case 3:
		// Only a loss that etcd can bear, with no member half-way out.
		if p := w.observe().peersOf(*m); len(p.stillWiping)+len(p.joining) == 0 && p.healthy >= quorum(p.voters+1) {
			m.Gone, m.Connected, m.Failed = true, false, true
		}
	case 4:
		m.Failed = true
	}
}

func (w *world) check() {
	if !w.observe().APIReady {
		w.t.Fatalf("quorum was lost: %+v", w.machines)
	}
	joining := filter(w.machines, func(m Machine) bool { return m.InSet && !m.Voter })
	if leaving := filter(w.machines, Machine.wiping); len(joining) > 1 || len(leaving) > 1 {
		w.t.Fatalf("%v are joining and %v leaving at once", names(joining), names(leaving))
	}
}

func TestAnyHistoryKeepsQuorumAndSettles(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), replicas: 3, surge: seed%2 == 0, machines: []Machine{member("a")}}
			for round := range 400 {
				if round < 150 {
					w.meddle()
				}
				w.decide()
				w.check()
				w.advance()
				w.check()
			}
			settled := filter(w.machines, func(m Machine) bool { return w.observe().healthy(m) && !m.Deleting && !m.unwanted() })
			if len(settled) != w.replicas || len(w.machines) != w.replicas {
				t.Fatalf("want %d members; stuck at %+v\nscaling: %+v", w.replicas, w.observe().Steps(), w.observe().Scale())
			}
		})
	}
}
