package connection

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/omnebula/omnebula/internal/metrics"
	"github.com/omnebula/omnebula/internal/provider"
)

// NewPool adds a pool to the manager. The manager needs get, list and watch on the kind and on Secrets.
func NewPool[S Session](mgr ctrl.Manager, kind Kind[S]) (*Pool[S], error) {
	p := &Pool[S]{
		kind:     kind,
		client:   mgr.GetClient(),
		cache:    mgr.GetCache(),
		live:     mgr.GetAPIReader(),
		scheme:   mgr.GetScheme(),
		sessions: map[client.ObjectKey]*entry[S]{},
		series:   map[client.ObjectKey]*metrics.Connection{},
	}
	secretToConnections := func(ctx context.Context, secret client.Object) []ctrl.Request {
		requests, err := p.connectionsUsing(ctx, p.cache, client.ObjectKeyFromObject(secret))
		return OrLog(ctx, requests, err)
	}
	return p, errors.Join(
		mgr.Add(manager.RunnableFunc(p.closeOnStop)),
		p.controller(mgr, "sessions").
			For(kind.New(), builder.WithPredicates(concernsUsers)).
			WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(secretToConnections)).
			Complete(reconcile.Func(p.refresh)),
	)
}

// Manage makes this manager the one that reports on connections of the kind and protects their
// Secrets. It also needs patch on the kind, on its status and on Secrets.
func (p *Pool[S]) Manage(mgr ctrl.Manager) error {
	healthChanged := func(_ context.Context, connection client.ObjectKey, subjects []string) []ctrl.Request {
		if len(subjects) > 0 {
			return nil
		}
		return []ctrl.Request{{NamespacedName: connection}}
	}
	connectionToSecret := func(_ context.Context, obj client.Object) []ctrl.Request {
		conn, ok := obj.(Object)
		if !ok {
			return nil
		}
		var requests []ctrl.Request
		for _, secret := range SecretsOf(conn) {
			requests = append(requests, ctrl.Request{NamespacedName: secret})
		}
		return requests
	}
	return errors.Join(
		p.Reporter(mgr, "status").
			WatchesRawSource(p.Source(healthChanged)).
			Complete(reconcile.Func(p.report)),
		p.controller(mgr, "secret").
			For(&corev1.Secret{}, builder.OnlyMetadata).
			Watches(p.kind.New(), handler.EnqueueRequestsFromMapFunc(connectionToSecret)).
			Complete(reconcile.Func(p.protectSecret)),
	)
}

// controller ignores the watch filter: clusters of different shards may share a connection.
func (p *Pool[S]) controller(mgr ctrl.Manager, job string) *builder.Builder {
	return ctrl.NewControllerManagedBy(mgr).
		Named(strings.ToLower(p.kind.Name + "-" + job)).
		WithOptions(provider.Options{}.Controller())
}
