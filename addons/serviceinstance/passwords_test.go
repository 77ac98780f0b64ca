package serviceinstance

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

func passwordFrom(secret string) func(*instance) {
	return func(i *instance) {
		i.Spec.Passwords = []addonsv1.PasswordSource{{Parameter: "password", SecretRef: shared.SecretKeyReference{LocalReference: shared.LocalReference{Name: secret}}}}
	}
}

// shown returns the password in the tenant's copy, or "" if there is none.
func (r *rig) shown(i *instance) string {
	r.t.Helper()
	secret := passwordsOf(i)
	r.exists(env.Client, secret)
	return string(secret.Data["password"])
}

func TestTheCopyShowsThePasswordInUse(t *testing.T) {
	r := newRig(t)
	r.publish("1", func(p *plan) { p.Spec.Services[0].APIParameters[3].Modifiable = true })
	i := r.ready(r.order("shop"))
	generated := r.password(i)

	r.edit(i, with("owner", "bob"))
	r.reason(i, addonsv1.NotModifiableReason)
	r.delete(env.Client, passwordsOf(i))
	r.Eventually(func() string { return r.shown(i) }).Should(Equal(generated), "it is put back while an edit is refused")

	r.edit(i, with("owner", "app"), passwordFrom("mine"))
	r.reason(i, addonsv1.SourceUnavailableReason)
	r.Expect(r.shown(i)).To(Equal(generated))

	create(r, &corev1.Secret{ObjectMeta: named(r.tenant, "mine"), StringData: map[string]string{"password": "second-horse", "next": "third-horse"}})
	r.Expect(r.password(r.ready(i))).To(Equal("second-horse"))
	r.Expect(r.shown(i)).To(Equal("second-horse"))

	r.edit(i, func(i *instance) { i.Spec.Passwords[0].SecretRef.Key = "next" })
	r.Expect(r.password(r.ready(i))).To(Equal("third-horse"))
}

func TestOrphanPutsBackACopyThatWasCollected(t *testing.T) {
	r := newRig(t)
	r.publish("1")
	kept, emptied := r.order("kept", orphaning), r.order("emptied", orphaning)
	password := r.password(r.ready(kept))
	r.ready(emptied)
	// A foreground deletion takes the Secret while the finalizer still holds the instance.
	collect := func(i *instance) {
		r.pause(true)
		r.await(i, clusterv1.PausedCondition, clusterv1.PausedReason)
		r.delete(env.Client, i)
		r.delete(env.Client, passwordsOf(i))
		r.pause(false)
		r.gone(env.Client, i)
	}

	collect(kept)
	r.Expect(r.shown(kept)).To(Equal(password))
	r.Expect(read(r, env.Client, passwordsOf(kept)).OwnerReferences).To(BeEmpty())

	r.ready(emptied)
	r.delete(env.Client, &corev1.Namespace{ObjectMeta: named("", r.tenant)})
	collect(emptied)
	r.untouched(emptied)
}
