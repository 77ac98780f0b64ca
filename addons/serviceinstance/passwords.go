package serviceinstance

import (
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
	generated := map[string][]byte{}
	for key, password := range passwords {
		if !slices.ContainsFunc(p.instance.Spec.Passwords, func(given addonsv1.PasswordSource) bool { return given.Parameter == key }) {
			generated[key] = []byte(password)
		}
	}
	key := p.passwordSecret()
	before, err := r.secret(ctx, key)
	switch {
	case err != nil:
		return err
	case len(generated) == 0:
		p.instance.Status.PasswordSecretName = ""
		return nil
	case before != nil && !p.owns(before):
		return notOwned("Secret", key.Name)
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if before != nil {
		secret = before.DeepCopy()
	}
	p.stamp(secret)
	setOwner(secret, p.instance, addonsv1.GroupVersion.String(), addonsv1.ServiceInstanceKind)
	secret.Data = generated
	if err := r.writeSecret(ctx, before, secret); err != nil {
		return err
	}
	p.instance.Status.PasswordSecretName = key.Name
	return nil
}

// keepPasswords saves an orphaned service's passwords from the garbage collector.
func (r *reconciler) keepPasswords(ctx context.Context, p *pass) error {
	before := &corev1.Secret{}
	if err := r.live.Get(ctx, p.passwordSecret(), before); err != nil || !p.owns(before) {
		return client.IgnoreNotFound(err)
	}
	secret := before.DeepCopy()
	secret.OwnerReferences = nil
	return r.writeSecret(ctx, before, secret)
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
		err = r.client.Patch(ctx, after, lockedTo(before))
	}
	if err != nil {
		return fmt.Errorf("writing Secret %s: %w", after.Name, err)
	}
	return nil
}
