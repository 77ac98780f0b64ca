package connection

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

const (
	echoBurst    = 10
	echoInterval = 15 * time.Second
)

// Reporter starts a controller that writes to the status of connections. Shards share a connection, and for a while
// may see different things through it. So a change of status alone is answered at a bounded rate: each write would
// otherwise cause the other shard's, as fast as the API server takes them.
func (p *Pool[S]) Reporter(mgr ctrl.Manager, job string) *builder.Builder {
	return p.controller(mgr, job).
		For(p.kind.New(), builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return !isEcho(e) }})).
		Watches(p.kind.New(), dampedEchoes())
}

// isEcho reports whether an update changed nothing that a report is made from.
func isEcho(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.GetUID() == after.GetUID() && before.GetGeneration() == after.GetGeneration() && maps.Equal(before.GetAnnotations(), after.GetAnnotations())
}

// concernsUsers keeps a change of status from waking the connection's users, and with them its reporters.
var concernsUsers = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	return !isEcho(e) || !slices.Equal(e.ObjectOld.GetFinalizers(), e.ObjectNew.GetFinalizers())
}}

func dampedEchoes() handler.EventHandler {
	// An informer calls a handler for one event at a time.
	limits := map[types.UID]*rate.Limiter{}
	return handler.Funcs{
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) {
			if !isEcho(e) {
				return
			}
			uid, req := e.ObjectNew.GetUID(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(e.ObjectNew)}
			if limits[uid] == nil {
				limits[uid] = rate.NewLimiter(rate.Every(echoInterval), echoBurst)
			}
			if limits[uid].Allow() {
				queue.Add(req)
			} else {
				queue.AddAfter(req, echoInterval)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ workqueue.TypedRateLimitingInterface[ctrl.Request]) {
			delete(limits, e.Object.GetUID())
		},
	}
}
