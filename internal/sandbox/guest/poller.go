package guest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	pollTimeout      = time.Minute
	defaultDiskBytes = 10 << 30
)

// poller keeps one guest for each machine of a source.
type poller struct {
	fleet  *Fleet
	source Source

	mu     sync.Mutex
	guests map[string]*guest
	err    error
}

func (p *poller) run(ctx context.Context) {
	for {
		p.poll(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(p.fleet.options.PollInterval):
		}
	}
}

func (p *poller) poll(ctx context.Context) {
	started := time.Now()
	listCtx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	machines, err := p.source.Machines(listCtx)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err = err; err != nil {
		return
	}
	listed := make(map[string]*guest, len(machines))
	for _, machine := range machines {
		g := p.guests[machine.key()]
		if g == nil && machine.Running {
			g = newGuest(p.fleet, machine)
			p.fleet.running.Go(func() { g.run(ctx) })
		}
		if g != nil {
			g.observe(machine, started)
			listed[machine.key()] = g
		}
	}
	for key, g := range p.guests {
		if listed[key] == nil {
			g.remove()
		}
	}
	p.guests = listed
}

func (p *poller) list() []*guest {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.guests))
}

func (p *poller) lastError() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// manualSource holds the machines that Fleet.Boot started.
type manualSource struct {
	mu       sync.Mutex
	machines map[string]Machine
}

func (s *manualSource) Machines(context.Context) ([]Machine, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.machines)), nil
}

func (s *manualSource) put(machine Machine) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.machines == nil {
		s.machines = map[string]Machine{}
	}
	s.machines[machine.UUID] = machine
}

func (s *manualSource) remove(uuid string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.machines, uuid)
}

func (s *manualSource) powerOff(uuid string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if machine, ok := s.machines[uuid]; ok {
		machine.Running = false
		s.machines[uuid] = machine
	}
}
