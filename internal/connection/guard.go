package connection

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// Guard keeps each connection until no object of the user's kind names it. Every kind holds a finalizer
// of its own, so no provider has to know another's kinds. The manager needs patch on the connection kind.
func (p *Pool[S]) Guard(mgr ctrl.Manager, user User, newList func() client.ObjectList) error {
	gvk, err := apiutil.GVKForObject(user, p.scheme)
	if err != nil {
		return err
	}
	userToConnection := func(_ context.Context, obj client.Object) []ctrl.Request {
		user, ok := obj.(User)
		if !ok || user.ConnectionName() == "" {
			return nil
		}
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: user.GetNamespace(), Name: user.ConnectionName()}}}
	}
	return p.controller(mgr, "guard-"+gvk.Kind).
		For(p.kind.New()).
		Watches(user, handler.EnqueueRequestsFromMapFunc(userToConnection)).
		Complete(&guard[S]{pool: p, finalizer: finalizerFor(gvk.Kind), newList: newList})
}

type guard[S Session] struct {
	pool      *Pool[S]
	finalizer string
	newList   func() client.ObjectList
}

func (g *guard[S]) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	conn := g.pool.kind.New()
	if err := g.pool.cache.Get(ctx, req.NamespacedName, conn); err != nil || ownership.MovedAway(conn) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := copyOf(conn)
	deleting := !conn.GetDeletionTimestamp().IsZero()
	switch held := controllerutil.ContainsFinalizer(conn, g.finalizer); {
	case !deleting && !held:
		controllerutil.AddFinalizer(conn, g.finalizer)
	case deleting && held:
		if used, err := g.inUse(ctx, req.NamespacedName); used || err != nil {
			return ctrl.Result{}, err
		}
		controllerutil.RemoveFinalizer(conn, g.finalizer)
	default:
		return ctrl.Result{}, nil
	}
	return progress.Result(patchLocked(ctx, g.pool.client, before, conn))
}

// inUse believes the cache when it shows a user, and only the API server when it shows none.
func (g *guard[S]) inUse(ctx context.Context, connection client.ObjectKey) (bool, error) {
	users, err := Users(ctx, g.pool.cache, g.newList(), connection)
	if err == nil && len(users) == 0 {
		users, err = Users(ctx, g.pool.live, g.newList(), connection)
	}
	return len(users) > 0, err
}
