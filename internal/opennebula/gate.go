package opennebula

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// maxCallsPerRoute is how many of oned's 15 connections a process takes, however many sessions it has.
const maxCallsPerRoute = 10

// route is a way to an OpenNebula. The proxy is part of it, so that one connection's hanging proxy
// cannot use up the places of those that go another way.
type route struct{ host, proxy string }

// gates is process-wide because what it guards is: sessions of different users, and a session that was
// replaced while its calls were under way, all meet at one oned.
var gates = gatekeeper{open: map[route]*gate{}}

type gatekeeper struct {
	mu   sync.Mutex
	open map[route]*gate
}

type gate struct {
	places *semaphore.Weighted
	// callers counts those who wait too. A gate goes with its last one.
	callers int
}

// enter waits for a place on the route, first come, first served.
func (k *gatekeeper) enter(ctx context.Context, r route) (leave func(), err error) {
	g := k.count(r, 1)
	if err := g.places.Acquire(ctx, 1); err != nil {
		k.count(r, -1)
		return nil, errBusy
	}
	return func() {
		g.places.Release(1)
		k.count(r, -1)
	}, nil
}

func (k *gatekeeper) count(r route, change int) *gate {
	k.mu.Lock()
	defer k.mu.Unlock()
	g := k.open[r]
	if g == nil {
		g = &gate{places: semaphore.NewWeighted(maxCallsPerRoute)}
		k.open[r] = g
	}
	if g.callers += change; g.callers == 0 {
		delete(k.open, r)
	}
	return g
}
