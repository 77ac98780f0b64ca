package connection

import (
	"context"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// MapFunc names the objects that a change in a back end concerns. With no subjects, those are all
// users of the connection. It runs on the session's goroutine, so it may read only the cache.
type MapFunc func(ctx context.Context, connection client.ObjectKey, subjects []string) []ctrl.Request

// Source feeds a controller with the changes of all sessions, connections and their Secrets.
func (p *Pool[S]) Source(toRequests MapFunc) source.Source {
	return source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		p.subscribers.add(func(connection client.ObjectKey, subjects []string) {
			for _, req := range toRequests(ctx, connection, subjects) {
				queue.Add(req)
			}
		})
		return nil
	})
}

type subscribers struct {
	mu  sync.Mutex
	all []func(client.ObjectKey, []string)
}

func (s *subscribers) add(subscriber func(client.ObjectKey, []string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = append(s.all, subscriber)
}

func (s *subscribers) notify(connection client.ObjectKey, subjects []string) {
	s.mu.Lock()
	all := slices.Clone(s.all)
	s.mu.Unlock()
	for _, subscriber := range all {
		subscriber(connection, subjects)
	}
}
