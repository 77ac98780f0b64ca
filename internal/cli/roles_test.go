package cli_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/secretrole/rolestest"
	"github.com/omnebula/omnebula/internal/selfmanaged"
)

// become runs the shell's further commands with the rights of the user whom config impersonates.
func (s *shell) become(config *rest.Config) {
	kubeconfig, err := clientcmd.LoadFromFile(env.Cluster.KubeconfigPath())
	s.Expect(err).NotTo(HaveOccurred())
	for _, user := range kubeconfig.AuthInfos {
		user.Impersonate, user.ImpersonateGroups = config.Impersonate.UserName, config.Impersonate.Groups
	}
	path := filepath.Join(s.t.TempDir(), "kubeconfig")
	s.Expect(clientcmd.WriteToFile(*kubeconfig, path)).To(Succeed())
	s.t.Setenv("KUBECONFIG", path)
}

// grant lets a user read resources of an API group, in every namespace.
func (s *shell) grant(user, group string, resources ...string) {
	name := metav1.ObjectMeta{Name: s.namespace + "-" + group}
	s.Expect(env.Client.Create(s.t.Context(), &rbacv1.ClusterRole{
		ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: resources, Verbs: []string{"get", "list"}}},
	})).To(Succeed())
	s.Expect(env.Client.Create(s.t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})).To(Succeed())
}

func (s *shell) eventuallySucceeds(line string) {
	s.t.Helper()
	s.Eventually(func() outcome { return s.run(line) }).Should(HaveField("Code", 0), line)
}

func TestATenantNeedsOnlyTheTenantsRole(t *testing.T) {
	s := newShell(t)
	rolestest.Install(t, env)
	s.become(rolestest.Tenant(t, env, s.namespace, "alice"))
	bring := func() { lifecycletest.Bring(t, env, s.namespace, "web", lifecycletest.Running) }
	// follow answers yes, and lets the controllers act once the command has said what it waits for.
	follow := func(line, waiting string, act func()) {
		progress, ended := gbytes.NewBuffer(), make(chan outcome, 1)
		go func() { ended <- s.runWith(t.Context(), strings.NewReader("y\n"), progress, line+" --timeout 1m") }()
		s.Eventually(func() bool { return len(ended) > 0 || strings.Contains(string(progress.Contents()), waiting) }).Should(BeTrue(), line)
		s.Expect(ended).NotTo(Receive(), "%s: %s", line, progress.Contents())
		act()
		s.Expect(<-ended).To(HaveField("Code", 0), line)
	}

	s.Expect(s.run("list -A")).To(failWith(1, "forbidden"))
	s.Expect(s.output("profile list")).To(ContainSubstring("general"))
	follow("create cluster web --wait"+networks, "PENDING", bring)
	s.output("create nodegroup web/gpu --flavour large --count 2")
	bring()
	follow("scale web/gpu --count 1 --wait", "SCALING", bring)
	s.Expect(s.output("list")).To(MatchRegexp(`\nweb +RUNNING .* 1/1 +1/1 `))
	s.Expect(s.output("show web")).To(And(ContainSubstring("Router"), MatchRegexp(`gpu +RUNNING +1/1 +large`)))
	s.eventuallySucceeds("kubeconfig web")
	s.output("talosconfig web")
	s.output("delete nodegroup web/gpu --yes --wait=false")
	bring()

	// It starts only now, since it writes to objects that bring replaces.
	env.StartManager(t, func(_ context.Context, mgr ctrl.Manager) error { return selfmanaged.Setup(mgr, provider.Options{}) }, s.namespace)
	s.eventuallySucceeds("delete cluster web --dry-run")
	remove := func() { lifecycletest.Remove(t, env, s.namespace, "web") }
	deleted := func() {
		s.Eventually(s.web).Should(HaveField("DeletionTimestamp", Not(BeNil())))
		remove()
	}
	follow("delete cluster web", "Delete the cluster", deleted)

	// Many sites let everyone read CRDs, which shows a tenant kinds that it may not list.
	s.grant("alice", "apiextensions.k8s.io", "customresourcedefinitions")
	s.addWeb(lifecycletest.Failing)
	follow("delete cluster web", "Delete the cluster", deleted)
	s.Expect(s.output("list")).To(BeEmpty())
}

func TestAClientDryRunNeedsNoRightToWrite(t *testing.T) {
	s := newShell(t)
	s.addWeb(lifecycletest.Pending)
	s.grant("reader", "cluster.x-k8s.io", "*")
	s.become(rolestest.As(env, "reader"))
	for _, line := range []string{"create cluster new" + networks, "scale web/gpu --count 2", "delete cluster web", "delete cluster web --wait=false"} {
		s.eventuallySucceeds(line + " --dry-run=client")
		s.Expect(s.run(line+" --dry-run")).To(failWith(1, "forbidden"), line)
	}
}
