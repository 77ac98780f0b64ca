package connection

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Requests returns a request for each object in a cache that the options pick, for an event handler.
func Requests(ctx context.Context, cache client.Reader, list client.ObjectList, options ...client.ListOption) []ctrl.Request {
	requests, err := matching(ctx, cache, list, func(client.Object) bool { return true }, options...)
	return OrLog(ctx, requests, err)
}

// RequestsWhere is Requests for those objects of a namespace that keep accepts. keep must not change them.
func RequestsWhere[T client.Object](ctx context.Context, cache client.Reader, list client.ObjectList, namespace string, keep func(T) bool) []ctrl.Request {
	requests, err := matching(ctx, cache, list, keep, client.InNamespace(namespace))
	return OrLog(ctx, requests, err)
}

// RequestsOfUsers is Requests for the objects that name the connection.
func RequestsOfUsers(ctx context.Context, cache client.Reader, list client.ObjectList, connection client.ObjectKey) []ctrl.Request {
	return RequestsWhere(ctx, cache, list, connection.Namespace, uses(connection))
}

// Users returns the objects of a list's kind that name the connection.
func Users(ctx context.Context, reader client.Reader, list client.ObjectList, connection client.ObjectKey) ([]ctrl.Request, error) {
	return matching(ctx, reader, list, uses(connection), client.InNamespace(connection.Namespace))
}

func uses(connection client.ObjectKey) func(User) bool {
	return func(user User) bool { return user.ConnectionName() == connection.Name }
}

// OrLog is for map functions, which cannot return an error.
func OrLog(ctx context.Context, requests []ctrl.Request, err error) []ctrl.Request {
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not find the objects that an event concerns")
	}
	return requests
}

func matching[T client.Object](ctx context.Context, reader client.Reader, list client.ObjectList, keep func(T) bool, options ...client.ListOption) ([]ctrl.Request, error) {
	if err := reader.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing a %T: %w", list, err)
	}
	var requests []ctrl.Request
	err := meta.EachListItem(list, func(item runtime.Object) error {
		if obj, ok := item.(T); ok && keep(obj) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
		}
		return nil
	})
	return requests, err
}
