package serviceinstance

import (
	"sync"
	"time"
)

const (
	turnsPerCluster = 2
	nextTurn        = 250 * time.Millisecond
)

// turns keeps the instances of one slow cluster from taking all of the controller's workers.
type turns struct {
	mu    sync.Mutex
	taken map[string]int
}

// take never waits. If it succeeds, the caller must give the turn back.
func (t *turns) take(cluster string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.taken[cluster] >= turnsPerCluster {
		return false
	}
	if t.taken == nil {
		t.taken = map[string]int{}
	}
	t.taken[cluster]++
	return true
}

func (t *turns) give(cluster string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.taken[cluster]--; t.taken[cluster] == 0 {
		delete(t.taken, cluster)
	}
}
