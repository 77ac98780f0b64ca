package console

import (
	"context"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	providerkit "github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/selfmanaged"
)

func storedCluster(t *testing.T, namespace, name string) *clusterv1.Cluster {
	t.Helper()
	cluster := &clusterv1.Cluster{}
	NewWithT(t).Expect(env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, cluster)).To(Succeed())
	return cluster
}

func TestATenantTakesAClusterThroughItsLife(t *testing.T) {
	g := NewWithT(t)
	namespace, user := newTenant(t, "alice")
	lifecycletest.Furnish(t, env, namespace)
	v, base := startShared(t).signIn(user), "/namespaces/"+namespace
	path := base + "/clusters/web"
	g.Expect(get[List[lifecycle.Family]](v, base+"/families").Items).To(ContainElement(HaveField("Name", "general")))

	request := lifecycle.CreateClusterRequest{Name: "web", Flavour: "haa", Kubernetes: "v1.34.3", PublicNetwork: "public", PrivateNetwork: "private"}
	g.Expect(v.call("POST "+base+"/clusters", request).problem(http.StatusUnprocessableEntity)).To(And(
		HaveField("Field", "flavour"), HaveField("Valid", ConsistOf("standalone", "ha"))))
	request.Flavour = "standalone"
	g.Expect(decoded[Change](v.call("POST "+base+"/clusters?dryRun=true", request)).Manifests).To(ContainSubstring("kind: Cluster"))
	g.Expect(v.call("GET /clusters", nil).body).To(MatchJSON(`{"items":[]}`))

	fleet := v.follow("/events/clusters")
	v.call("POST "+base+"/clusters", request).expect(http.StatusOK)
	fleet.until(`"name":"web"`)
	page := v.follow(path + "/events")
	lifecycletest.Bring(t, env, namespace, "web", lifecycletest.Running)
	fleet.until(`"state":"RUNNING"`)
	g.Eventually(func() string { return v.call("GET "+path+"/kubeconfig", nil).body }).Should(ContainSubstring("web.kubeconfig"))
	g.Expect(get[lifecycle.Download](v, path+"/talosconfig").Content).To(ContainSubstring("identity: alice@example.com"))
	g.Expect(get[lifecycle.UpgradeChoices](v, path+"/upgrade").Kubernetes).To(ConsistOf("v1.35.0"))

	// Each change leaves the Cluster alone in its dry run, and is then made.
	change := func(method, route string, body any) *clusterv1.Cluster {
		t.Helper()
		before := storedCluster(t, namespace, "web")
		plan := decoded[Change](v.call(method+" "+path+route+"?dryRun=true", body))
		g.Expect(storedCluster(t, namespace, "web")).To(Equal(before))
		if plan.Destructive {
			v.call(method+" "+path+route, body).problem(http.StatusConflict)
			g.Expect(storedCluster(t, namespace, "web")).To(Equal(before))
		}
		g.Expect(decoded[Change](v.call(method+" "+path+route+"?fingerprint="+plan.Fingerprint, body)).Applied).To(BeTrue())
		return storedCluster(t, namespace, "web")
	}
	settle := func() { lifecycletest.Bring(t, env, namespace, "web", lifecycletest.Running) }

	const markup = "<script>alert(1)</script>\n\ndata: x"
	change("PUT", "/description", lifecycle.DescribeRequest{Description: markup})
	g.Expect(parsed[clusterstate.Detail](t, page.until("alert(1)")).Description).To(Equal(markup))

	g.Expect(change("POST", "/nodegroups", lifecycle.CreateNodeGroupRequest{Name: "gpu", Flavour: "large"}).Spec.Topology.Workers.MachineDeployments).
		To(ConsistOf(HaveField("Class", "large")))
	settle()
	g.Expect(change("POST", "/scale", lifecycle.ScaleRequest{Group: "gpu", Count: new(int32(4))}).Spec.Topology.Workers.MachineDeployments).
		To(ConsistOf(HaveField("Replicas", HaveValue(BeEquivalentTo(4)))))
	settle()
	g.Expect(change("POST", "/upgrade", lifecycle.UpgradeRequest{Kubernetes: "v1.35.0"}).Spec.Topology.Version).To(Equal("v1.35.0"))
	settle()
	g.Expect(change("DELETE", "/nodegroups/gpu", nil).Spec.Topology.Workers.MachineDeployments).To(BeEmpty())
	settle()

	// A tenant may not list Nodes, so a deletion needs the controller's word that the cluster does not manage itself.
	deletion := func() reply { return v.call("DELETE "+path+"?dryRun=true", nil) }
	g.Expect(deletion().problem(http.StatusForbidden).Detail).To(ContainSubstring("manages itself"))
	env.StartManager(t, func(_ context.Context, mgr ctrl.Manager) error { return selfmanaged.Setup(mgr, providerkit.Options{}) }, namespace)
	g.Eventually(func() int { return deletion().status }).Should(Equal(http.StatusOK))
	g.Expect(change("DELETE", "", nil).DeletionTimestamp).NotTo(BeNil())
	lifecycletest.Remove(t, env, namespace, "web")
	g.Expect(page.ending().Status).To(Equal(http.StatusNotFound))
	fleet.until(`{"items":[]}`)
}

func TestATenantRecoversACluster(t *testing.T) {
	g := NewWithT(t)
	namespace, user := newTenant(t, "alice")
	lifecycletest.Furnish(t, env, namespace)
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "web", Stage: lifecycletest.Failing})
	v, route, before := startShared(t).signIn(user), "POST /namespaces/"+namespace+"/clusters/web/recover", storedCluster(t, namespace, "web")
	plan := decoded[Change](v.call(route+"?dryRun=true", "{}"))
	g.Expect(plan.Effects).NotTo(BeEmpty())
	g.Expect(storedCluster(t, namespace, "web")).To(Equal(before))
	v.call(route+"?fingerprint="+plan.Fingerprint, "{}").expect(http.StatusOK)
	g.Expect(storedCluster(t, namespace, "web").Annotations).NotTo(Equal(before.Annotations))
}

// validBodies pass the schema, so that a refusal is Kubernetes's.
var validBodies = map[string]string{
	"createCluster": `{"name":"new"}`, "describeCluster": `{"description":"mine"}`, "scaleCluster": `{"group":"workers","count":0}`,
	"upgradeCluster": `{"kubernetes":"v1.35.0"}`, "recoverCluster": `{}`, "createNodeGroup": `{"name":"new"}`,
	"orderService": `{"name":"new","offering":"postgres"}`,
}

func TestATenantNeitherSeesNorChangesAnotherNamespace(t *testing.T) {
	g := NewWithT(t)
	ours, alice := newTenant(t, "alice")
	theirs, bob := newTenant(t, "bob")
	for namespace, name := range map[string]string{ours: "shop", theirs: "payroll"} {
		lifecycletest.Furnish(t, env, namespace)
		lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: name, Groups: []lifecycletest.Group{{Name: "workers", Flavour: "small", Count: 1}}})
		createInstance(t, namespace, name)
	}
	publish(t, theirs, "1", addonsv1.PlanPreferred, ours)
	s := startShared(t, func(o *Options) { o.TenantNamespaces, o.CatalogNamespaces = []string{ours, theirs}, []string{theirs} })
	owner := s.signIn(bob)
	g.Eventually(func() int { return owner.call("GET /namespaces/"+theirs+"/clusters/payroll/kubeconfig", nil).status }).Should(Equal(http.StatusOK))
	before := storedCluster(t, theirs, "payroll")

	for _, v := range []*visitor{s.signIn(alice), s.program(provider.IDToken(alice)), s.signIn(alice).with("Impersonate-Group", "system:masters")} {
		g.Expect(get[lifecycle.Namespaces](v, "/namespaces")).To(Equal(lifecycle.Namespaces{Items: []string{ours}}))
		for _, list := range []string{"/clusters", "/services"} {
			g.Expect(v.call("GET "+list, nil).body).To(And(ContainSubstring("shop"), Not(ContainSubstring("payroll"))))
			g.Expect(v.follow("/events" + list).until("shop")).NotTo(ContainSubstring("payroll"))
			v.call("GET "+list+"?namespace="+theirs, nil).problem(http.StatusForbidden)
			v.call("GET /events"+list+"?namespace="+theirs, nil).problem(http.StatusForbidden)
		}
		for route, op := range described(t) {
			switch call := filledIn(route, theirs, "payroll"); {
			case !strings.Contains(route, "{namespace}"):
			case op.OperationID == "listOffers":
				g.Expect(v.call(call, nil).body).To(MatchJSON(`{"items":[]}`))
			case strings.HasPrefix(route, "GET"):
				g.Expect(v.call(call, nil).status).To(Equal(http.StatusForbidden), route)
			default:
				g.Expect(v.call(call+"?confirm=payroll", validBodies[op.OperationID]).status).To(Equal(http.StatusForbidden), route)
			}
		}
	}
	g.Expect(storedCluster(t, theirs, "payroll")).To(Equal(before))
	g.Expect(get[List[clusterstate.Summary]](owner, "/clusters").Items).To(ConsistOf(HaveField("Name", "payroll")))
	g.Expect(get[List[lifecycle.Instance]](owner, "/services").Items).To(ConsistOf(HaveField("Name", "payroll")))
}
