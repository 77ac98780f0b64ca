package fanout

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	firstRetry   = 250 * time.Millisecond
	slowestRetry = 30 * time.Second
)

// request holds all that a job's outcome depends on, but for the cluster's own state. A new one is run at once.
type request struct {
	action          action
	object, cluster types.UID
	generation      int64
	digest          string
	kubeconfig      shared.SecretKeyReference
}

// result is how a job ended.
type result struct {
	outcome error
	release addonsv1.ReleaseStatus
}

// task is a job's body. It calls show to say what it is busy with.
type task func(ctx context.Context, show func(*progress.Wait)) result

// lane is what is known of one object in one cluster. It runs one job at a time.
type lane struct {
	cancel   context.CancelFunc // Set while a job runs.
	doing    *progress.Wait
	request  request
	last     *result
	due      time.Time
	failures int
}

// sighting is a lane as one pass sees it.
type sighting struct {
	// doing is what the running job has announced.
	doing *progress.Wait
	// last is the latest result for the present request.
	last *result
	// outdated is true if the latest result is for another request.
	outdated bool
	// again is when the next job is due. Zero means that a job is running, whose end is reported.
	again time.Duration
}

// runner runs jobs in the background, and reports each one's end.
type runner struct {
	mu      sync.Mutex
	ctx     context.Context
	notify  func(client.ObjectKey)
	lanes   map[client.ObjectKey]map[string]*lane
	running sync.WaitGroup
	closed  bool
}

func newRunner() *runner { return &runner{lanes: map[client.ObjectKey]map[string]*lane{}} }

// begin gives the runner the context of its jobs, which outlive the pass that starts them.
func (r *runner) begin(ctx context.Context, notify func(client.ObjectKey)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ctx, r.notify = ctx, notify
}

// drain holds the manager's shutdown, and so its lease, until every job has ended.
func (r *runner) drain(ctx context.Context) error {
	<-ctx.Done()
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.running.Wait()
	return nil
}

// drive starts the task if the lane is free and has no fresh result for the request.
func (r *runner) drive(key client.ObjectKey, cluster string, req request, interval time.Duration, do task) sighting {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lanes[key] == nil {
		r.lanes[key] = map[string]*lane{}
	}
	l := r.lanes[key][cluster]
	if l == nil {
		l = &lane{}
		r.lanes[key][cluster] = l
	}
	seen := sighting{doing: l.doing, outdated: l.last != nil && l.request != req}
	if !seen.outdated {
		seen.last = l.last
	}
	switch left := time.Until(l.due); {
	case l.cancel != nil || r.closed:
	case seen.last != nil && left > 0:
		seen.again = left
	default:
		var ctx context.Context
		ctx, l.cancel = context.WithCancel(ctrl.LoggerInto(r.ctx, ctrl.LoggerFrom(r.ctx, "object", key, "cluster", cluster)))
		r.running.Go(func() {
			ended := survive(ctx, do, func(doing *progress.Wait) { r.update(key, func() { l.doing = doing }) })
			r.update(key, func() { l.finish(req, ended, interval) })
		})
	}
	return seen
}

func (r *runner) update(key client.ObjectKey, change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.notify(key)
}

// keepOnly cancels the object's jobs in other clusters than these, and drops what is known of them.
func (r *runner) keepOnly(key client.ObjectKey, clusters map[string]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, l := range r.lanes[key] {
		switch {
		case clusters[name]:
		case l.cancel != nil:
			l.cancel()
		default:
			delete(r.lanes[key], name)
		}
	}
	if len(r.lanes[key]) == 0 {
		delete(r.lanes, key)
	}
}

// announced reports whether any job of the object is in an operation that it has announced.
func (r *runner) announced(key client.ObjectKey) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.lanes[key] {
		if l.doing != nil {
			return true
		}
	}
	return false
}

func (l *lane) finish(req request, ended result, interval time.Duration) {
	l.cancel()
	if progress.IgnoreWait(ended.outcome) == nil || l.request != req {
		l.failures = 0
	}
	delay := pause(ended.outcome, l.failures, interval)
	*l = lane{request: req, last: &ended, due: time.Now().Add(wait.Jitter(delay, 0.1)), failures: l.failures + 1}
}

// pause returns the time from a job's end to the next one's start.
func pause(outcome error, earlierFailures int, interval time.Duration) time.Duration {
	switch waiting := progress.AsWait(outcome); {
	case waiting != nil && waiting.Retry > 0:
		return waiting.Retry
	case waiting != nil || outcome == nil:
		return interval
	default:
		return min(firstRetry<<min(earlierFailures, 10), slowestRetry)
	}
}

// survive keeps a panic over one user's input from ending the manager, as controller-runtime does for a pass.
func survive(ctx context.Context, do task, show func(*progress.Wait)) (ended result) {
	defer func() {
		if cause := recover(); cause != nil {
			ended.outcome = fmt.Errorf("panic: %v", cause)
			ctrl.LoggerFrom(ctx).Error(ended.outcome, "A job panicked", "stack", string(debug.Stack()))
		}
	}()
	return do(ctx, show)
}
