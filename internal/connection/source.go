package connection

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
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

// Requests returns a request for each object in a cache that the options pick, for an event handler.
func Requests(ctx context.Context, cache client.Reader, list client.ObjectList, options ...client.ListOption) []ctrl.Request {
	var requests []ctrl.Request
	err := cache.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(item.(client.Object))})
			return nil
		})
	}
	return OrLog(ctx, requests, err)
}

// Users returns the objects of a list's kind that name the connection.
func Users(ctx context.Context, reader client.Reader, list client.ObjectList, connection client.ObjectKey) ([]ctrl.Request, error) {
	return matching(ctx, reader, list, connection.Namespace, func(user User) bool {
		return user.ConnectionName() == connection.Name
	})
}

// OrLog is for map functions, which cannot return an error.
func OrLog(ctx context.Context, requests []ctrl.Request, err error) []ctrl.Request {
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not find the objects that an event concerns")
	}
	return requests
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
