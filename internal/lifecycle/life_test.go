package lifecycle

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/secretrole/rolestest"
)

var newWeb = CreateClusterRequest{Name: "web", Kubernetes: "v1.34.3", PublicNetwork: "public", PrivateNetwork: "private"}

func TestATenantsClusterFromCreationToDeletion(t *testing.T) {
	b := newBench(t)
	ctx, namespace := b.ctx, b.web.Namespace
	rolestest.Install(t, env)
	b.connect(rolestest.Tenant(t, env, namespace, "oidc:alice@example.com"), nil)

	b.Eventually(func() (Namespaces, error) { return b.Namespaces(ctx, "default", "not a name") }).Should(Equal(Namespaces{Items: []string{namespace}}))
	b.Expect(b.Family(ctx, namespace, "")).To(And(HaveField("Name", "general"), HaveField("Networks", lifecycletest.Networks)))
	for _, elsewhere := range []string{"", "default"} {
		b.Expect(ReasonOf(errorOf(b.List(ctx, elsewhere)))).To(Equal(Forbidden))
	}

	created := b.applied(b.PlanCreateCluster(ctx, namespace, newWeb))
	b.Expect(created.Cluster.UID).To(Equal(b.stored().UID))
	b.Expect(b.Kubeconfig(ctx, b.web)).Error().To(MatchError(ContainSubstring("no kubeconfig yet")))
	first, done := b.waiting(created)
	b.Expect(first.State).To(Equal(record.Pending))
	b.bring(lifecycletest.Running)
	b.Expect(<-done).To(Succeed())
	b.Eventually(func() (Download, error) { return b.Kubeconfig(ctx, b.web) }).Should(HaveField("ExpiresAt", Not(BeNil())))
	b.Expect(b.Talosconfig(ctx, b.web, "")).To(HaveField("Content", ContainSubstring("identity: alice@example.com")))

	b.Expect(b.Wait(ctx, b.applied(b.PlanDescribe(ctx, b.web, DescribeRequest{Description: "The shop"})), nil)).To(Succeed())
	b.carryOut(b.PlanCreateNodeGroup(ctx, b.web, CreateNodeGroupRequest{Name: "apps"}))
	b.carryOut(b.PlanCreateNodeGroup(ctx, b.web, CreateNodeGroupRequest{Name: "gpu", Flavour: "large", Count: count(3)}))
	b.carryOut(b.PlanScale(ctx, b.web, ScaleRequest{Group: "gpu", Count: count(2)}))
	b.carryOut(b.PlanScale(ctx, b.web, ScaleRequest{Group: "apps", Flavour: "medium"}))
	b.carryOut(b.PlanScale(ctx, b.web, ScaleRequest{Group: ControlPlane, Flavour: "ha"}))
	b.Expect(b.UpgradeChoices(ctx, b.web)).To(HaveField("Kubernetes", []string{"v1.35.0"}))
	b.carryOut(b.PlanUpgrade(ctx, b.web, UpgradeRequest{Kubernetes: "v1.35.0", Hold: []string{"gpu"}}))
	b.Expect(b.Show(ctx, b.web)).To(And(
		HaveField("Description", "The shop"), HaveField("Kubernetes.Running", []string{"v1.34.3", "v1.35.0"}),
		HaveField("ControlPlane.Ready", int32(3)), HaveField("Workers.Ready", int32(3)),
	))
	b.carryOut(b.PlanUpgrade(ctx, b.web, UpgradeRequest{Release: []string{"gpu"}}))
	b.carryOut(b.PlanDeleteNodeGroup(ctx, b.web, "gpu"))
	b.carryOut(b.PlanDeleteNodeGroup(ctx, b.web, "apps"))

	b.publishManagement()
	b.Eventually(func() error { return errorOf(b.PlanDeleteCluster(ctx, b.web)) }).Should(Succeed())
	first, done = b.waiting(b.applied(b.PlanDeleteCluster(ctx, b.web)))
	b.Expect(first.State).To(Equal(record.Deprovisioning))
	b.Expect(b.PlanDeleteCluster(ctx, b.web)).To(HaveField("Unchanged", true))
	b.Expect(b.PlanScale(ctx, b.web, ScaleRequest{Group: ControlPlane, Count: count(3)})).Error().To(MatchError(ContainSubstring("is being deleted")))
	lifecycletest.Remove(t, env, namespace, "web")
	b.Expect(<-done).To(Succeed())
	b.Expect(b.List(ctx, namespace)).To(BeEmpty())
}

func TestManifestsAreFitForGit(t *testing.T) {
	b := newBench(t)
	p := b.planned(b.PlanCreateCluster(b.ctx, b.web.Namespace, newWeb))
	want := `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: web
  namespace: ` + b.web.Namespace + `
spec:
  topology:
    classRef:
      name: general
    controlPlane:
      replicas: 1
    variables:
    - name: flavour
      value: standalone
    - name: publicNetwork
      value: public
    - name: privateNetwork
      value: private
    version: v1.34.3
`
	b.Expect(p.Manifests).To(Equal(want))
	b.Expect(b.List(b.ctx, b.web.Namespace)).To(BeEmpty(), "a plan writes nothing")

	b.carryOut(p, nil)
	b.meddle(func(cluster *clusterv1.Cluster) {
		cluster.Labels = map[string]string{clusterv1.ClusterNameLabel: "web", clusterv1.ClusterTopologyOwnedLabel: "", "team": "shop"}
		cluster.Annotations = map[string]string{controlplanev1.HistoryAnnotation: "{}", "kubectl.kubernetes.io/last-applied-configuration": "{}"}
	})
	p = b.planned(b.PlanDescribe(b.ctx, b.web, DescribeRequest{Description: "x"}))
	kept := "metadata:\n  annotations:\n    " + clusterstate.DescriptionAnnotation + ": x\n  labels:\n    team: shop\n"
	b.Expect(p.Manifests).To(Equal(strings.Replace(want, "metadata:\n", kept, 1)))
}

func TestWhatIsMistypedGetsTheValidNames(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Pending)
	for _, name := range []string{"wbe", "", "../secrets/x"} {
		outcome{reason: NotFound, valid: []string{"web"}}.checkRefusal(b, errorOf(b.Show(b.ctx, Ref{Namespace: b.web.Namespace, Name: name})))
	}
	outcome{reason: Invalid, field: "namespace"}.checkRefusal(b, errorOf(b.Show(b.ctx, Ref{Name: "web"})))
	outcome{reason: Invalid, field: "family", valid: []string{"general", "openchami", "registered"}}.checkRefusal(b, errorOf(b.Family(b.ctx, b.web.Namespace, "genral")))
	outcome{reason: Invalid, field: "family", says: "omnebula profile build"}.checkRefusal(b, errorOf(b.PlanCreateCluster(b.ctx, env.Namespace(t), newWeb)))
	outcome{reason: Conflict, field: "name"}.checkRefusal(b, errorOf(b.PlanCreateCluster(b.ctx, b.web.Namespace, newWeb)))

	b.Expect(env.Client.Delete(b.ctx, &clusterv1.ClusterClass{ObjectMeta: metav1.ObjectMeta{Namespace: b.web.Namespace, Name: "general"}})).To(Succeed())
	outcome{reason: Invalid, field: "family", valid: []string{"openchami", "registered"}}.checkRefusal(b, errorOf(b.Family(b.ctx, b.web.Namespace, "")))
	for _, family := range []string{"openchami", "registered"} {
		b.applied(b.PlanCreateCluster(b.ctx, b.web.Namespace, CreateClusterRequest{Name: family, Family: family, NodeGroups: []CreateNodeGroupRequest{{Name: "a"}}}))
	}
}

func TestAClusterWithoutATopology(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Running)
	b.meddle(func(cluster *clusterv1.Cluster) { cluster.Spec.Topology = clusterv1.Topology{} })
	gpu := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: b.web.Namespace, Name: "web-gpu"}}
	b.Expect(env.Client.Patch(b.ctx, gpu, client.RawPatch(client.Merge.Type(), []byte(`{"metadata": {"labels": {"`+clusterv1.ClusterTopologyOwnedLabel+`": null}}}`)))).To(Succeed())

	b.applied(b.PlanScale(b.ctx, b.web, ScaleRequest{Group: "web-gpu", Count: count(4)}))
	b.applied(b.PlanScale(b.ctx, b.web, ScaleRequest{Group: ControlPlane, Count: count(3)}))
	p := b.applied(b.PlanUpgrade(b.ctx, b.web, UpgradeRequest{Kubernetes: "v1.35.0", Talos: "v1.13.2", Release: []string{"web-gpu"}}))
	b.Expect(p.Manifests).NotTo(MatchRegexp("status|uid|resourceVersion|omniClusterName"))
	controlPlane := &controlplanev1.OmniControlPlane{}
	b.Expect(env.Client.Get(b.ctx, b.web.key(), controlPlane)).To(Succeed())
	b.Expect(controlPlane.Spec).To(And(HaveField("Replicas", count(3)), HaveField("Version", "v1.35.0"), HaveField("Talos.Version", "v1.13.2")))
	b.Expect(env.Client.Get(b.ctx, client.ObjectKeyFromObject(gpu), gpu)).To(Succeed())
	b.Expect(gpu.Spec).To(And(HaveField("Replicas", count(4)), HaveField("Template.Spec.Version", "v1.35.0")))

	b.applied(b.PlanDeleteNodeGroup(b.ctx, b.web, "web-gpu"))
	b.Expect(ReasonOf(fromAPI(env.Client.Get(b.ctx, client.ObjectKeyFromObject(gpu), gpu)))).To(Equal(NotFound))
}
