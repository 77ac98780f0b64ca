package serviceinstance

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
)

func (p *pass) passwordSecret() client.ObjectKey {
	const suffix = "-passwords"
	name := p.instance.Name
	if len(name+suffix) > validation.DNS1123SubdomainMaxLength {
		name = p.id
	}
	return client.ObjectKey{Namespace: p.instance.Namespace, Name: name + suffix}
}

// publishPasswords shows the tenant the passwords that it did not give. The Secret is only a copy of what the
// record holds, so losing it, or not having it yet after a move, loses nothing.
func (r *reconciler) publishPasswords(ctx context.Context, p *pass, passwords map[string]string) error {
	before, err := r.secret(ctx, p.passwordSecret())
	if err != nil {
		return err
	}
	secret := p.passwordCopy(before, passwords)
	switch {
	case secret == nil:
		p.instance.Status.PasswordSecretName = ""
		return nil
	case before != nil && !p.owns(before):
		p.instance.Status.PasswordSecretName = ""
		return notOwned("Secret", before.Name)
	}
	setOwner(secret, p.instance, addonsv1.GroupVersion.String(), addonsv1.ServiceInstanceKind)
	if err := r.writeSecret(ctx, before, secret); err != nil {
		return err
	}
	p.instance.Status.PasswordSecretName = secret.Name
	return nil
}

// passwordCopy returns what the Secret should be, or nil if there is nothing to show. A password that it has shown
// stays in it, and stays true, when the spec comes to list it: that edit may be refused, or name this very Secret.
func (p *pass) passwordCopy(before *corev1.Secret, passwords map[string]string) *corev1.Secret {
	key := p.passwordSecret()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if before != nil && p.owns(before) {
		secret = before.DeepCopy()
	}
	data := map[string][]byte{}
	for parameter, password := range passwords {
		_, shown := secret.Data[parameter]
		if shown || !slices.ContainsFunc(p.instance.Spec.Passwords, func(given addonsv1.PasswordSource) bool { return given.Parameter == parameter }) {
			data[parameter] = []byte(password)
		}
	}
	if len(data) == 0 {
		return nil
	}
	p.stamp(secret)
	secret.Data = data
	return secret
}

// keepPasswords leaves an orphaned service's passwords in a Secret with no owner, as the record is about to go.
// A foreground deletion may have collected the Secret already.
func (r *reconciler) keepPasswords(ctx context.Context, p *pass) error {
	before := &corev1.Secret{}
	switch err := r.live.Get(ctx, p.passwordSecret(), before); {
	case apierrors.IsNotFound(err):
		before = nil
	case err != nil || !p.owns(before):
		return err
	}
	secret := before.DeepCopy()
	if p.record != nil {
		// Without its plan the record cannot be interpreted, and an orphaning waits for nothing.
		if last, err := r.lastAccepted(ctx, p); err == nil {
			secret = cmp.Or(p.passwordCopy(before, last.values.Passwords()), secret)
		}
	}
	if secret == nil {
		return nil
	}
	secret.OwnerReferences = nil
	if err := r.writeSecret(ctx, before, secret); !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return err
	}
	return nil
}

// secret returns nil for a Secret that the API server itself does not have.
func (r *reconciler) secret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	secret, err := r.secrets.Get(ctx, key)
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{}
		err = r.live.Get(ctx, key, secret)
	}
	if err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("reading Secret %s: %w", key, err))
	}
	return secret, nil
}

// writeSecret creates the Secret if before is nil, and else writes what has changed.
func (r *reconciler) writeSecret(ctx context.Context, before, after *corev1.Secret) (err error) {
	switch {
	case before == nil:
		err = r.client.Create(ctx, after)
	case !equality.Semantic.DeepEqual(before, after):
		err = r.client.Patch(ctx, after, apiobject.LockedTo(before))
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", after.Name, err)
	}
	return nil
}
