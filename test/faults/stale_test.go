package faults_test

import (
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// staleFor outlasts the time for which a provider waits to see its own write.
const staleFor = 3 * time.Second

// staleness holds back what a process's watches and polls deliver, and has it reconcile meanwhile.
type staleness struct {
	mu    sync.Mutex
	until time.Time
	// writing counts the writes under way after which the cache is to be stale. Their events may overtake their replies.
	writing atomic.Int32
	replays []func()
}

func (s *staleness) hold() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.until = time.Now().Add(staleFor)
}

func (s *staleness) heldFor() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(0, time.Until(s.until))
}

func (s *staleness) awaitRelease(ctx context.Context) {
	for (s.writing.Load() > 0 || s.heldFor() > 0) && ctx.Err() == nil {
		sleep(ctx, max(s.heldFor(), 20*time.Millisecond))
	}
}

// replay shows every cached object to the controllers again. Held watches alone would wake nobody.
func (s *staleness) replay() {
	s.mu.Lock()
	replays := slices.Clone(s.replays)
	s.mu.Unlock()
	for _, replay := range replays {
		replay()
	}
}

func (s *staleness) newInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	return replayingInformer{toolscache.NewSharedIndexInformer(source, example, resync, indexers), s}
}

type replayingInformer struct {
	toolscache.SharedIndexInformer
	staleness *staleness
}

func (i replayingInformer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	i.staleness.mu.Lock()
	defer i.staleness.mu.Unlock()
	i.staleness.replays = append(i.staleness.replays, func() {
		for _, object := range i.GetStore().List() {
			handler.OnAdd(object, false)
		}
	})
	return i.SharedIndexInformer.AddEventHandlerWithOptions(handler, options)
}

// heldBody is the body of a watch.
type heldBody struct {
	io.ReadCloser
	process *process
}

func (b heldBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.process.awaitRelease(b.process.ctx)
	if b.process.deaf() {
		return 0, errCut
	}
	return n, err
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
