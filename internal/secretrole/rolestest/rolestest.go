// Package rolestest installs the roles of examples/roles on a test's API server.
package rolestest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/secretrole"
	"github.com/omnebula/omnebula/internal/testenv"
)

const (
	// AdministratorGroup is the group that Bind makes a namespace's administrators.
	AdministratorGroup = "oidc:platform"

	exampleTenantGroup = "oidc:team-a"
	patience           = 2 * time.Minute
	pace               = 50 * time.Millisecond
)

// Install applies the ClusterRoles and the policies. It can be repeated.
func Install(t testing.TB, env *testenv.Environment) {
	t.Helper()
	for _, file := range []string{"tenant-policies.yaml", "tenant.yaml", "administrator.yaml"} {
		apply(t, env, file, "", exampleTenantGroup)
	}
}

// Bind makes the group the namespace's tenant, and returns once the API server enforces that. The Roles that
// list kubeconfigs and passwords are kept until the test ends.
func Bind(t testing.TB, env *testenv.Environment, namespace, group string) {
	t.Helper()
	apply(t, env, "namespace.yaml", namespace, group)
	env.StartManager(t, func(_ context.Context, mgr ctrl.Manager) error {
		return errors.Join(secretrole.Kubeconfigs.Setup(mgr, provider.Options{}), secretrole.ServicePasswords.Setup(mgr, provider.Options{}))
	}, namespace)

	g := NewWithT(t)
	tenant, err := client.New(As(env, "probe", group), client.Options{Scheme: env.Scheme})
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(func() error { // The policy on Secrets is the last one in its file.
		return tenant.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe"}}, client.DryRunAll)
	}, patience, pace).Should(MatchError(ContainSubstring("omnebula-tenant-secrets")))
}

// BindCatalog lets the group read the namespace's ServicePlans.
func BindCatalog(t testing.TB, env *testenv.Environment, namespace, group string) {
	t.Helper()
	apply(t, env, "catalog.yaml", namespace, group)
	NewWithT(t).Eventually(func() (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			Groups:             []string{group},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Group: "addons.cluster.x-k8s.io", Resource: "serviceplans"},
		}}
		err := env.Client.Create(t.Context(), review)
		return review.Status.Allowed, err
	}, patience, pace).Should(BeTrue())
}

// Tenant binds the group oidc:<namespace>, and returns the configuration of a user in it.
func Tenant(t testing.TB, env *testenv.Environment, namespace, user string) *rest.Config {
	t.Helper()
	group := "oidc:" + namespace
	Bind(t, env, namespace, group)
	return As(env, user, group)
}

// As returns the configuration of a user who has only the rights of the given groups.
func As(env *testenv.Environment, user string, groups ...string) *rest.Config {
	config := rest.CopyConfig(env.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return config
}

func apply(t testing.TB, env *testenv.Environment, file, namespace, group string) {
	t.Helper()
	g := NewWithT(t)
	checkout, err := programs.Checkout()
	g.Expect(err).NotTo(HaveOccurred())
	text, err := os.ReadFile(filepath.Join(checkout, "examples", "roles", file))
	g.Expect(err).NotTo(HaveOccurred())
	objects, err := localcluster.ParseManifest([]byte(strings.ReplaceAll(string(text), exampleTenantGroup, group)))
	g.Expect(err).NotTo(HaveOccurred())
	for _, obj := range objects {
		obj.SetNamespace(namespace)
	}
	g.Expect(env.Cluster.ApplyObjects(t.Context(), objects...)).To(Succeed())
}
