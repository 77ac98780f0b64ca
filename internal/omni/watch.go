package omni

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cosi-project/runtime/pkg/state"
)

// fillTimeout bounds the first load of all watched resources.
const fillTimeout = 2 * time.Minute

// follow fills a new cache, hands it to filled, and keeps it current until a watch breaks.
func (s *Session) follow(ctx context.Context, interrupt context.CancelCauseFunc, filled func(*Cache)) error {
	deadline := time.AfterFunc(fillTimeout, func() { interrupt(context.DeadlineExceeded) })
	defer deadline.Stop()

	batches := make(chan []state.Event)
	for _, kind := range s.watched {
		if err := s.State.WatchKindAggregated(ctx, kind, batches, state.WithBootstrapContents(true)); err != nil {
			return fmt.Errorf("watching %s: %w", kind.Type(), err)
		}
	}

	cache, filling := &Cache{}, len(s.watched)
	for {
		var batch []state.Event
		select {
		case <-ctx.Done():
			return ctx.Err()
		case batch = <-batches:
		}
		subjects, bootstrapped, err := record(cache, batch)
		if err != nil {
			return err
		}
		if filling > 0 {
			if filling -= bootstrapped; filling == 0 {
				deadline.Stop()
				filled(cache)
			}
			continue
		}
		s.update(func() {})
		if len(subjects) > 0 {
			s.notify(subjects...)
		}
	}
}

// record applies events to the cache. It returns what they concern, and how many watches finished loading.
func record(cache *Cache, batch []state.Event) (subjects []string, bootstrapped int, err error) {
	for _, event := range batch {
		switch event.Type {
		case state.Created, state.Updated:
			cache.Put(event.Resource)
			subjects = append(subjects, subjectsOf(event.Resource)...)
		case state.Destroyed:
			md := event.Resource.Metadata()
			if last := cache.Get(md.Type(), md.ID()); last != nil {
				subjects = append(subjects, subjectsOf(last)...)
			}
			cache.Remove(md)
		case state.Bootstrapped:
			bootstrapped++
		case state.Errored:
			return nil, 0, event.Error
		case state.Noop:
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects), bootstrapped, nil
}
