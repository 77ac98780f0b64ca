package localcluster

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// parts are things that were started one after another, and end together in the reverse order.
type parts struct {
	lifetime context.Context
	end      context.CancelFunc
	failed   chan error
	undo     []func() error // One for each started part.
	undoOnce sync.Once
	undoErr  error
}

func newParts(parent context.Context, failed chan error) *parts {
	p := &parts{failed: failed}
	p.lifetime, p.end = context.WithCancel(parent)
	return p
}

// own makes a process one of the parts: it ends with them, and they fail without it.
func (p *parts) own(child *process) {
	p.onStop(func() { child.stop(0) })
	go func() {
		<-child.done
		p.fail(child.exitError())
	}()
}

func (p *parts) onStop(stop func()) {
	p.undo = append(p.undo, func() error {
		stop()
		return nil
	})
}

func (p *parts) fail(err error) {
	if p.lifetime.Err() != nil {
		return
	}
	select {
	case p.failed <- err:
	default:
	}
}

func (p *parts) undoAll() error {
	p.undoOnce.Do(func() {
		p.end()
		for _, undo := range slices.Backward(p.undo) {
			p.undoErr = errors.Join(p.undoErr, undo())
		}
	})
	return p.undoErr
}
