package secretrole_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/secretrole"
)

var forbidden = MatchError(apierrors.IsForbidden, "Forbidden")

func (n tenancy) secret(name string, owners ...schema.GroupKind) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: n.namespace, Name: name}, StringData: map[string]string{"value": name}}
	for _, owner := range owners {
		secret.OwnerReferences = append(secret.OwnerReferences, metav1.OwnerReference{APIVersion: owner.Group + "/v1alpha1", Kind: owner.Kind, Name: "web", UID: "1"})
	}
	return secret
}

func TestATenantReadsOnlyTheSecretsMadeForIt(t *testing.T) {
	for _, grant := range []secretrole.Grant{secretrole.Kubeconfigs, secretrole.ServicePasswords} {
		t.Run(grant.Role, func(t *testing.T) {
			g, n, ctx := NewWithT(t), newTenancy(t), t.Context()
			read := func(secret *corev1.Secret) error {
				return n.tenant.Get(ctx, client.ObjectKeyFromObject(secret), &corev1.Secret{})
			}
			role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: n.namespace, Name: grant.Role}}
			rules := func() ([]rbacv1.PolicyRule, error) {
				stored := &rbacv1.Role{}
				err := env.Client.Get(ctx, client.ObjectKeyFromObject(role), stored)
				return stored.Rules, err
			}
			granted := n.secret("web"+grant.Suffix, grant.Owner)
			others := []*corev1.Secret{
				n.secret("omni"),
				n.secret("omni" + grant.Suffix),
				n.secret("web-record", grant.Owner),
				n.secret("foreign"+grant.Suffix, schema.GroupKind{Group: "example.com", Kind: grant.Owner.Kind}),
			}
			for _, secret := range append(others, granted) {
				g.Expect(env.Client.Create(ctx, secret)).To(Succeed())
			}

			g.Eventually(read).WithArguments(granted).Should(Succeed())
			for _, secret := range others {
				g.Expect(read(secret)).To(forbidden, secret.Name)
			}
			g.Expect(n.tenant.List(ctx, &corev1.SecretList{}, client.InNamespace(n.namespace))).To(forbidden)

			t.Log("a rule that someone adds is taken out again")
			wide := client.RawPatch(types.MergePatchType, asJSON(t, `rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]`))
			g.Expect(env.Client.Patch(ctx, role, wide)).To(Succeed())
			g.Eventually(rules).Should(ConsistOf(HaveField("ResourceNames", ConsistOf(granted.Name))))

			t.Log("with the last Secret goes the rule, not just its names")
			g.Expect(env.Client.Delete(ctx, granted)).To(Succeed())
			g.Eventually(rules).Should(BeEmpty())
		})
	}
}

func TestATenantWritesOnlyItsOwnInputs(t *testing.T) {
	g, n, ctx := NewWithT(t), newTenancy(t), t.Context()
	credential := n.secret("omni")
	g.Expect(n.administrator.Create(ctx, credential)).To(Succeed())

	g.Expect(n.tenant.Create(ctx, n.secret("db-inputs", secretrole.ServicePasswords.Owner))).To(Succeed())
	g.Expect(n.tenant.Delete(ctx, n.secret("db-inputs"))).To(Succeed())

	g.Expect(n.tenant.Create(ctx, n.secret("web-kubeconfig"))).To(MatchError(ContainSubstring("end in -inputs")))
	g.Expect(n.tenant.Delete(ctx, credential)).To(MatchError(ContainSubstring("end in -inputs")))
	g.Expect(n.tenant.Update(ctx, credential)).To(forbidden)
	g.Expect(n.tenant.Patch(ctx, credential, client.RawPatch(types.MergePatchType, []byte("{}")))).To(forbidden)
	g.Expect(n.tenant.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(n.namespace))).To(forbidden)

	labelled := n.secret("labelled-inputs")
	labelled.Labels = map[string]string{"team": "a", addonsv1.ServiceRecordLabel: "forged"}
	g.Expect(n.tenant.Create(ctx, labelled)).To(MatchError(ContainSubstring("under x-k8s.io/")))
	labelled.Labels, labelled.Annotations = map[string]string{"team": "a"}, map[string]string{addonsv1.ServiceInstanceAnnotation: "forged"}
	g.Expect(n.tenant.Create(ctx, labelled)).To(MatchError(ContainSubstring("under x-k8s.io/")))
	labelled.Annotations = nil
	g.Expect(n.tenant.Create(ctx, labelled)).To(Succeed())

	token := n.secret("token-inputs")
	token.Type, token.Annotations = corev1.SecretTypeServiceAccountToken, map[string]string{corev1.ServiceAccountNameKey: "pipeline"}
	g.Expect(n.tenant.Create(ctx, token)).To(MatchError(ContainSubstring("is Opaque")))
}
