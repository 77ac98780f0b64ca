package opennebula

import (
	"maps"
	"slices"
	"time"
)

// advance lets everything happen that was due by now.
func (c *cloud) advance(now time.Time) {
	c.now = now
	for _, img := range c.images.all() {
		c.advanceImage(img)
	}
	for _, n := range c.networks.byID {
		c.advanceNetwork(n)
	}
	for _, id := range slices.Sorted(maps.Keys(c.moving)) {
		for v, moved := c.moving[id], true; moved; {
			moved = c.advanceVM(v)
		}
	}
}

// advanceVM takes the VM one state further if it is time, and reports whether it did.
func (c *cloud) advanceVM(v *vm) bool {
	switch v.state {
	case statePending:
		return c.schedule(v)
	case stateCloning:
		return c.awaitImages(v)
	}
	p, passing := passages[v.state]
	if !passing {
		delete(c.moving, v.id)
		return false
	}
	if c.stalled[p.step] {
		v.since = c.now
		return false
	}
	due := v.since.Add(c.options.StepDelay)
	if c.now.Before(due) {
		return false
	}
	if !c.fails(p.step) {
		c.enter(v, p.next, due)
		return true
	}
	if p.message != "" {
		// Nothing clears it, not even a retry that succeeds.
		v.userAttributes.Set("ERROR", dated(due, p.message))
	}
	c.enter(v, p.failed, due)
	return true
}

func (c *cloud) awaitImages(v *vm) bool {
	switch {
	case v.imagesIn(imageError):
		c.enter(v, stateCloningFailure, c.now)
	case v.imagesIn(imageLocked):
		return false
	default:
		c.enter(v, v.firstState(), c.now)
	}
	return true
}

// fails uses up one of the failures ordered for a step, if any is left.
func (c *cloud) fails(step Step) bool {
	left := c.failures[step]
	if left > 0 {
		c.failures[step]--
	}
	return left != 0
}

func (c *cloud) enter(v *vm, s state, at time.Time) {
	if s == stateRunning && !v.powered() {
		v.boots++
	}
	v.state, v.since = s, at
	c.moving[v.id] = v
	switch s {
	case stateRunning:
		v.deployID = v.host.Name + ":" + v.name + ":dummy"
	case stateDone:
		v.ended = at
		v.release()
	}
}
