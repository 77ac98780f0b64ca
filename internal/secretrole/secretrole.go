// Package secretrole keeps Roles that let their subjects read one sort of Secret and no other.
//
// RBAC selects Secrets only by exact name, and a namespace's kubeconfigs lie beside its credentials. So an administrator
// creates and binds an empty Role, and a provider lists the names in it. The provider can neither create nor bind a Role.
package secretrole

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/provider"
)

// Grant names a Role and the Secrets that it lists. The name of a Secret is not enough: a tenant could call its
// Cluster after a credential that happens to end in the suffix.
type Grant struct {
	Role   string
	Owner  schema.GroupKind
	Suffix string
}

var (
	// Kubeconfigs lists the kubeconfigs of a namespace's clusters.
	Kubeconfigs = Grant{
		Role:   "omnebula-kubeconfigs",
		Owner:  schema.GroupKind{Group: controlplanev1.GroupVersion.Group, Kind: controlplanev1.OmniControlPlaneKind},
		Suffix: "-kubeconfig",
	}
	// ServicePasswords lists the generated passwords of a namespace's service instances.
	ServicePasswords = Grant{
		Role:   "omnebula-service-passwords",
		Owner:  schema.GroupKind{Group: addonsv1.GroupVersion.Group, Kind: addonsv1.ServiceInstanceKind},
		Suffix: "-passwords",
	}
)

func (g Grant) covers(secret metav1.Object) bool {
	return strings.HasSuffix(secret.GetName(), g.Suffix) && slices.ContainsFunc(secret.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == g.Owner
	})
}

func (g Grant) rules(secrets []metav1.PartialObjectMetadata) []rbacv1.PolicyRule {
	var names []string
	for i := range secrets {
		if g.covers(&secrets[i]) {
			names = append(names, secrets[i].Name)
		}
	}
	if len(names) == 0 {
		return nil // A rule without names would cover every Secret.
	}
	slices.Sort(names)
	return []rbacv1.PolicyRule{{APIGroups: []string{corev1.GroupName}, Resources: []string{"secrets"}, ResourceNames: names, Verbs: []string{"get"}}}
}

// Setup adds a controller that keeps the grant's Role in each namespace that has it.
func (g Grant) Setup(mgr ctrl.Manager, options provider.Options) error {
	isTheRole := predicate.NewPredicateFuncs(func(role client.Object) bool { return role.GetName() == g.Role })
	return ctrl.NewControllerManagedBy(mgr).
		Named(g.Role).
		For(&rbacv1.Role{}, builder.WithPredicates(isTheRole)).
		WithOptions(options.Controller()).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(g.roleOfSecret)).
		Complete(&reconciler{grant: g, client: mgr.GetClient(), cache: mgr.GetCache()})
}

func (g Grant) roleOfSecret(_ context.Context, secret client.Object) []ctrl.Request {
	if !g.covers(secret) {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: secret.GetNamespace(), Name: g.Role}}}
}

type reconciler struct {
	grant  Grant
	client client.Client
	cache  client.Reader
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	role := &rbacv1.Role{}
	if err := r.cache.Get(ctx, request.NamespacedName, role); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if err := r.cache.List(ctx, secrets, client.InNamespace(role.Namespace)); err != nil {
		return ctrl.Result{}, fmt.Errorf("listing Secrets: %w", err)
	}
	rules := r.grant.rules(secrets.Items)
	if equality.Semantic.DeepEqual(role.Rules, rules) {
		return ctrl.Result{}, nil
	}
	role.Rules = rules
	return ctrl.Result{}, client.IgnoreNotFound(r.client.Update(ctx, role))
}
