// Package apiobject reads and patches single Kubernetes objects, the way all controllers and tools do.
package apiobject

import (
	"context"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pointer is the pointer to a kind's struct.
type Pointer[T any] interface {
	*T
	client.Object
}

// IsDeleting reports whether the object has been asked to go.
func IsDeleting(obj metav1.Object) bool { return !obj.GetDeletionTimestamp().IsZero() }

// Find returns the named object, or nil if it does not exist or the name is empty.
func Find[T any, P Pointer[T]](ctx context.Context, reader client.Reader, namespace, name string) (P, error) {
	if name == "" {
		return nil, nil
	}
	obj := P(new(T))
	switch err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s %s: %w", reflect.TypeFor[T]().Name(), name, err)
	}
	return obj, nil
}

// LockedTo is a merge patch that fails if the object has changed since before was read, so nothing is decided twice.
func LockedTo(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Edit writes what change does to an object's metadata or spec, if anything, as the patch that from makes.
// After a write obj is what the server has, its status too. After a failure it is what it was.
func Edit[T any, P Pointer[T]](ctx context.Context, writer client.Writer, obj P, change func(), from func(client.Object) client.Patch) error {
	before, _ := obj.DeepCopyObject().(P)
	if change(); equality.Semantic.DeepEqual(before, obj) {
		return nil
	}
	if err := writer.Patch(ctx, obj, from(before)); err != nil {
		*obj = *before
		return fmt.Errorf("saving the %s: %w", reflect.TypeFor[T]().Name(), err)
	}
	return nil
}
