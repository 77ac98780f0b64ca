package connection

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// MoveLabel makes clusterctl move an object that no Cluster owns. An owner reference would too, but
// would also have the user's Secret deleted with the connection.
const MoveLabel = "clusterctl.cluster.x-k8s.io/move"

// SecretMetadata returns an empty object for reading a Secret's metadata from the cache. Managers keep
// no Secret's contents there.
func SecretMetadata() *metav1.PartialObjectMetadata {
	secret := &metav1.PartialObjectMetadata{}
	secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	return secret
}

// protectSecret holds a Secret for as long as a connection names it.
func (p *Pool[S]) protectSecret(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	secret := SecretMetadata()
	if err := p.cache.Get(ctx, req.NamespacedName, secret); err != nil || ownership.MovedAway(secret) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	finalizer := finalizerFor(p.kind.Name)
	held := controllerutil.ContainsFinalizer(secret, finalizer)
	users, err := p.connectionsUsing(ctx, p.cache, req.NamespacedName)
	if err == nil && held && len(users) == 0 {
		users, err = p.connectionsUsing(ctx, p.live, req.NamespacedName)
		// A move marks the Secret before it takes the connection, which the cache may not show yet.
		if err := p.live.Get(ctx, req.NamespacedName, secret); err != nil || ownership.MovedAway(secret) {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	if err != nil {
		return ctrl.Result{}, err
	}

	before := secret.DeepCopy()
	switch {
	case len(users) == 0 && held:
		controllerutil.RemoveFinalizer(secret, finalizer)
	case len(users) > 0 && secret.DeletionTimestamp.IsZero() && (!held || !metav1.HasLabel(secret.ObjectMeta, MoveLabel)):
		controllerutil.AddFinalizer(secret, finalizer)
		metav1.SetMetaDataLabel(&secret.ObjectMeta, MoveLabel, "")
	default:
		return ctrl.Result{}, nil
	}
	secret.TypeMeta = SecretMetadata().TypeMeta
	return progress.Result(patchLocked(ctx, p.client, before, secret))
}

func (p *Pool[S]) connectionsUsing(ctx context.Context, reader client.Reader, secret client.ObjectKey) ([]ctrl.Request, error) {
	return matching(ctx, reader, p.kind.NewList(), func(conn Object) bool {
		return slices.Contains(SecretsOf(conn), secret)
	}, client.InNamespace(secret.Namespace))
}

// patchLocked fails on a stale object, since a merge patch replaces the list of finalizers whole.
func patchLocked(ctx context.Context, c client.Client, before, after client.Object) error {
	return client.IgnoreNotFound(c.Patch(ctx, after, apiobject.LockedTo(before)))
}
