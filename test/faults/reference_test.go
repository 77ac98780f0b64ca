package faults_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// reference is the clean run's state after one operation. Nothing tells for sure that a state is final, so the
// clean run keeps it current, and goes on only when another run has come to rest in the same one.
type reference struct {
	mu            sync.Mutex
	state         []string
	known, agreed bool
}

// offer returns when a run has agreed, or when others ends.
func (ref *reference) offer(others context.Context, c *cluster) {
	for ; others.Err() == nil && c.run.ctx.Err() == nil; sleep(c.run.ctx, pollInterval) {
		quiet := c.run.quiet() == nil
		var state []string
		if quiet {
			state = c.state()
		}
		ref.mu.Lock()
		agreed := ref.agreed
		if !agreed {
			ref.state, ref.known = state, quiet
		}
		ref.mu.Unlock()
		if agreed {
			return
		}
	}
}

var errDiffers = errors.New("the state is not the clean run's")

// await waits for the cluster to come to rest in the clean run's state. It returns the difference once that has
// stood still for a while. clean ends if the clean run fails.
func (ref *reference) await(clean context.Context, c *cluster) (difference error) {
	c.run.t.Helper()
	// A clean run that is behind has a patience of its own.
	for ; !ref.isKnown() && c.run.ctx.Err() == nil; sleep(c.run.ctx, pollInterval) {
		if clean.Err() != nil {
			c.run.t.Skip("the clean run has failed")
		}
	}
	var since time.Time
	c.run.await("the clean run's state", func() error {
		err := ref.compare(c)
		if !errors.Is(err, errDiffers) || difference == nil || err.Error() != difference.Error() {
			difference, since = err, time.Now()
		} else if time.Since(since) > *patience/3 {
			return nil
		}
		return err
	})
	ref.mu.Lock()
	defer ref.mu.Unlock()
	ref.agreed = ref.known
	return difference
}

func (ref *reference) isKnown() bool {
	ref.mu.Lock()
	defer ref.mu.Unlock()
	return ref.known
}

func (ref *reference) compare(c *cluster) error {
	if err := c.run.quiet(); err != nil {
		return err
	}
	state := c.state()
	ref.mu.Lock()
	defer ref.mu.Unlock()
	if !ref.known {
		return errors.New("the clean run has not come to rest")
	}
	if !slices.Equal(state, ref.state) {
		return fmt.Errorf("%w\nonly the clean run has:\n\t%s\nonly this run has:\n\t%s", errDiffers,
			strings.Join(without(ref.state, state), "\n\t"), strings.Join(without(state, ref.state), "\n\t"))
	}
	ref.agreed = true
	return nil
}

// without takes one line away for each of the others.
func without(lines, others []string) []string {
	lines = slices.Clone(lines)
	for _, other := range others {
		if i := slices.Index(lines, other); i >= 0 {
			lines = slices.Delete(lines, i, i+1)
		}
	}
	return lines
}
