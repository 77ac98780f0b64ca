package console

import (
	"context"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

// InNamespace is the path of a namespace's routes.
type InNamespace struct {
	Namespace string `path:"namespace" maxLength:"63" pattern:"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$" patternDescription:"a namespace's name"`
}

// Named is the path of a cluster's or a service's routes.
type Named struct {
	InNamespace
	Name string `path:"name" maxLength:"253" pattern:"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$" patternDescription:"lower-case letters, digits and dashes"`
}

func (n Named) ref() lifecycle.Ref { return lifecycle.Ref{Namespace: n.Namespace, Name: n.Name} }

// Scope is the query of a list.
type Scope struct {
	Namespace string `query:"namespace" maxLength:"63" pattern:"^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$" patternDescription:"a namespace's name" doc:"By default, all that listNamespaces gives."`
}

func (c *Console) namespaces(ctx context.Context, who *caller) (lifecycle.Namespaces, error) {
	return who.Namespaces(ctx, append([]string{c.options.Namespace}, c.options.TenantNamespaces...)...)
}

// listView lists the scope's namespace, or else all at once if the caller may, or else each of the caller's.
func listView[T any](ctx context.Context, c *Console, who *caller, scope *Scope,
	list func(ctx context.Context, namespace string) ([]T, error),
	changes func(ctx context.Context, namespace, name string) <-chan struct{},
) (view[List[T]], error) {
	namespaces := []string{scope.Namespace}
	if scope.Namespace == "" {
		visible, err := c.namespaces(ctx, who)
		if err != nil {
			return view[List[T]]{}, err
		}
		if !visible.All {
			namespaces = visible.Items
		}
	}
	return view[List[T]]{
		read: func(ctx context.Context) (List[T], error) {
			var items []T
			for _, namespace := range namespaces {
				found, err := list(ctx, namespace)
				if err != nil {
					return List[T]{}, err
				}
				items = append(items, found...)
			}
			return listed(items, nil)
		},
		changes: func(ctx context.Context) (sources []<-chan struct{}) {
			for _, namespace := range namespaces {
				sources = append(sources, changes(ctx, namespace, ""))
			}
			return sources
		},
	}, nil
}

func objectView[T any](named *Named,
	read func(context.Context, lifecycle.Ref) (T, error),
	changes func(ctx context.Context, namespace, name string) <-chan struct{},
) view[T] {
	return view[T]{
		read: func(ctx context.Context) (T, error) { return read(ctx, named.ref()) },
		changes: func(ctx context.Context) []<-chan struct{} {
			return []<-chan struct{}{changes(ctx, named.Namespace, named.Name)}
		},
	}
}
