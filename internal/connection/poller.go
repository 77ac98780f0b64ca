package connection

import (
	"context"
	"sync"
	"time"

	"github.com/omnebula/omnebula/internal/progress"
)

// Poller paces a session's polls of a back end that has no watch, and keeps what the last one found.
type Poller[I any] struct {
	busy, idle time.Duration
	wake       chan struct{}

	mu        sync.Mutex
	inventory *I
	// trouble is why inventory cannot be relied on, or nil.
	trouble  *progress.Wait
	polledAt time.Time
	pause    time.Duration
}

// NewPoller takes the shortest and the longest pause between two polls, and what Current returns before the first.
func NewPoller[I any](busy, idle time.Duration, connecting *progress.Wait) *Poller[I] {
	return &Poller[I]{busy: busy, idle: idle, wake: make(chan struct{}, 1), trouble: connecting}
}

// Current returns what the latest poll found, or a progress.Wait if it failed.
func (p *Poller[I]) Current() (*I, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trouble != nil {
		return nil, p.trouble
	}
	return p.inventory, nil
}

// LastKnown returns what the last successful poll found, or nil.
func (p *Poller[I]) LastKnown() *I {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.inventory
}

// Hurry shortens the pause to d, though not below the shortest, nor while polls fail.
func (p *Poller[I]) Hurry(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if d = max(d, p.busy); d >= p.pause || p.trouble != nil {
		return
	}
	p.pause = d
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// relax takes each Hurry so far as served.
func (p *Poller[I]) relax() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trouble == nil {
		p.pause = p.idle
	}
}

// Sleep waits until the next poll is due, and returns false if the context ends first. A Hurry during that poll
// counts for the one after, as it may have read too early for the caller.
func (p *Poller[I]) Sleep(ctx context.Context) bool {
	for {
		p.mu.Lock()
		due := p.polledAt.Add(p.pause)
		p.mu.Unlock()
		select {
		case <-ctx.Done():
			return false
		case <-time.After(time.Until(due)):
			p.relax()
			return true
		case <-p.wake:
		}
	}
}

// Succeeded stores what a poll found. earlier is what the poll before found, or nil if there was none or it failed.
func (p *Poller[I]) Succeeded(inventory *I) (earlier *I) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trouble == nil {
		earlier = p.inventory
	} else {
		p.pause = p.idle
	}
	p.inventory, p.trouble, p.polledAt = inventory, nil, time.Now()
	return earlier
}

// Failed stores why a poll failed, and reports whether that is news. Each failure in a row doubles the pause.
func (p *Poller[I]) Failed(trouble *progress.Wait) (news bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trouble == nil {
		p.pause = 0
	}
	news = p.trouble == nil || *p.trouble != *trouble
	p.trouble, p.polledAt, p.pause = trouble, time.Now(), min(max(2*p.pause, p.busy), p.idle)
	return news
}
