package provider

import (
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	pausePerMachine = 5 * time.Millisecond
	longestPause    = 5 * time.Second
)

// Pace spaces the passes of a controller that reads all of a cluster's machines and is woken by each of them.
// The pause grows with the cluster, so the work per second does not. The zero value is ready for use.
type Pace struct {
	// Least is the pause of a cluster without machines.
	Least time.Duration

	// due holds, by request, the time before which no event starts a pass.
	due sync.Map
}

// Begin notes that a pass has begun on so many machines.
func (p *Pace) Begin(request reconcile.Request, machines int) {
	p.due.Store(request, time.Now().Add(min(p.Least+time.Duration(machines)*pausePerMachine, longestPause)))
}

// Forget is for an object that is gone.
func (p *Pace) Forget(request reconcile.Request) { p.due.Delete(request) }

// Remaining returns what is left of the pause.
func (p *Pace) Remaining(request reconcile.Request) time.Duration {
	stored, _ := p.due.Load(request)
	due, _ := stored.(time.Time)
	return max(time.Until(due), 0)
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Apply gives a controller a queue in which events wait for the end of the pause. Retries and timers keep their times.
func (p *Pace) Apply(options controller.Options) controller.Options {
	options.NewQueue = func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) queue {
		return pacedQueue{workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{Name: name}), p}
	}
	return options
}

type pacedQueue struct {
	queue
	pace *Pace
}

// Add relies on the queue to keep the earliest time of a request that is added again.
func (q pacedQueue) Add(request reconcile.Request) {
	if remaining := q.pace.Remaining(request); remaining > 0 {
		q.AddAfter(request, remaining)
	} else {
		q.queue.Add(request) // AddAfter would count it as a retry.
	}
}
