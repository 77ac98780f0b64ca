package fanout

import (
	"context"
	"sync"

	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// checksPerCluster keeps a cluster that has just gone silent from taking every turn.
	checksPerCluster = 4
	checksAtOnce     = 64
	// operationsAtOnce bounds the manager's memory, as each operation may hold a rendered chart.
	operationsAtOnce   = 64
	rememberedClusters = 4096
)

// limit is a counting semaphore.
type limit chan struct{}

// take waits for a turn. The function that gives it back may be called more than once.
func (l limit) take(ctx context.Context) (giveBack func(), err error) {
	select {
	case l <- struct{}{}:
		return sync.OnceFunc(func() { <-l }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// turns limits how many jobs of one kind work at once. Quick checks never queue behind announced operations.
type turns struct {
	checks, operations limit

	mu       sync.Mutex
	clusters *lru.Cache
}

func newTurns() *turns {
	return &turns{checks: make(limit, checksAtOnce), operations: make(limit, operationsAtOnce), clusters: lru.New(rememberedClusters)}
}

func (t *turns) in(cluster client.ObjectKey) limit {
	t.mu.Lock()
	defer t.mu.Unlock()
	remembered, _ := t.clusters.Get(cluster)
	l, found := remembered.(limit)
	if !found {
		l = make(limit, checksPerCluster)
		t.clusters.Add(cluster, l)
	}
	return l
}
