package renewal

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
)

// ReadSecret returns the stored Secret, or a new one of the given type for which Exists is false.
func ReadSecret(ctx context.Context, cached *connection.SecretReader, live client.Reader, key client.ObjectKey, newType corev1.SecretType) (*corev1.Secret, error) {
	stored, err := cached.Get(ctx, key)
	if apierrors.IsNotFound(err) {
		// A token cannot be revoked, so none is asked for on the word of a cache.
		stored = &corev1.Secret{}
		err = live.Get(ctx, key, stored)
	}
	switch {
	case apierrors.IsNotFound(err):
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Type: newType}, nil
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s: %w", key.Name, err)
	default:
		return stored, nil
	}
}

// Exists reports whether ReadSecret found the Secret.
func Exists(stored *corev1.Secret) bool { return stored.ResourceVersion != "" }

// Confirm comes before a request for a token, which cannot be revoked. It returns a conflict if the spec of the object
// that wants one, or the Secret that ReadSecret returned, is out of date.
func Confirm[T any, P apiobject.Pointer[T]](ctx context.Context, live client.Reader, owner P, stored *corev1.Secret) error {
	ownerNow, ownerErr := apiobject.Find[T, P](ctx, live, owner.GetNamespace(), owner.GetName())
	secretNow, secretErr := apiobject.Find[corev1.Secret](ctx, live, stored.Namespace, stored.Name)
	if err := errors.Join(ownerErr, secretErr); err != nil {
		return err
	}
	sameOwner := ownerNow != nil && ownerNow.GetUID() == owner.GetUID() && ownerNow.GetGeneration() == owner.GetGeneration()
	if !sameOwner || cmp.Or(secretNow, &corev1.Secret{}).ResourceVersion != stored.ResourceVersion {
		return apierrors.NewConflict(corev1.Resource("secrets"), stored.Name, errors.New("it or its owner has changed since it was read"))
	}
	return nil
}

// WriteSecret saves an edited copy of what ReadSecret returned. It fails if someone else wrote in between.
func WriteSecret(ctx context.Context, writer client.Writer, stored, wanted *corev1.Secret) (err error) {
	switch {
	case !Exists(stored):
		err = writer.Create(ctx, wanted)
	case !equality.Semantic.DeepEqual(stored, wanted):
		err = writer.Update(ctx, wanted)
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", wanted.Name, err)
	}
	return nil
}
