package lifecycle

import (
	"context"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/secretrole/rolestest"
	"github.com/omnebula/omnebula/internal/selfmanaged"
)

// beforeWrites has something happen between each of the first few writes and the reading that it rests on.
func (b *bench) beforeWrites(times int, happen func()) {
	b.connect(env.Config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method != http.MethodGet && times > 0 {
			times--
			happen()
		}
		return next.RoundTrip(request)
	})
}

func (b *bench) replaceWeb() {
	lifecycletest.Remove(b.t, env, b.web.Namespace, b.web.Name)
	b.addWeb(lifecycletest.Running)
}

func (b *bench) sizes() (sizes []int32) {
	for _, entry := range b.stored().Spec.Topology.Workers.MachineDeployments {
		sizes = append(sizes, *entry.Replicas)
	}
	return sizes
}

func TestConcurrentEditsAreKept(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Running)
	b.beforeWrites(4, func() {
		b.meddle(func(cluster *clusterv1.Cluster) { *cluster.Spec.Topology.Workers.MachineDeployments[1].Replicas++ })
	})
	b.applied(b.PlanScale(b.ctx, b.web, ScaleRequest{Group: "apps", Count: count(7)}))
	b.Expect(b.sizes()).To(Equal([]int32{7, 5}))
}

func TestAStatusThatKeepsChangingDoesNotKeepAnEditOut(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Running)
	// More writes lose than Apply would plan again.
	b.beforeWrites(conflictBackoff.Steps+5, func() {
		cluster := b.stored()
		cluster.Status.ObservedGeneration++
		b.Expect(env.Client.Status().Update(b.ctx, cluster)).To(Succeed())
	})
	b.applied(b.PlanScale(b.ctx, b.web, ScaleRequest{Group: "apps", Count: count(7)}))
	b.Expect(b.sizes()).To(Equal([]int32{7, 1}))
}

func TestWhatWasConfirmedAsGrowthNeverShrinks(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Running)
	request := ScaleRequest{Group: "apps", Count: count(3)}
	p := b.planned(b.PlanScale(b.ctx, b.web, request))
	b.Expect(b.planned(b.PlanScale(b.ctx, b.web, request)).Confirm(p.Fingerprint)).To(Succeed())

	b.meddle(func(cluster *clusterv1.Cluster) {
		cluster.Spec.Topology.Workers.MachineDeployments[0].Replicas = count(9)
	})
	b.Expect(ReasonOf(b.Apply(b.ctx, p))).To(Equal(Conflict))
	b.Expect(ReasonOf(b.planned(b.PlanScale(b.ctx, b.web, request)).Confirm(p.Fingerprint))).To(Equal(Conflict))
	b.Expect(b.sizes()).To(Equal([]int32{9, 1}))

	b.applied(b.PlanScale(b.ctx, b.web, request))
	b.Expect(b.Apply(b.ctx, p)).To(Succeed(), "someone else has done the same")
}

func TestANamesakeIsLeftAlone(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Running)
	for name, plan := range map[string]func(Ref) (*Plan, error){
		"delete cluster": func(ref Ref) (*Plan, error) { return b.PlanDeleteCluster(b.ctx, ref) },
		"delete group":   func(ref Ref) (*Plan, error) { return b.PlanDeleteNodeGroup(b.ctx, ref, "gpu") },
	} {
		p := b.planned(plan(b.web))
		b.beforeWrites(1, b.replaceWeb)
		p, err := plan(p.Cluster)
		b.Expect(ReasonOf(err)).NotTo(BeEmpty(), "%s, replaced before the dry run: %v", name, p)

		var writes int
		b.beforeWrites(2, func() {
			if writes++; writes == 2 {
				b.replaceWeb()
			}
		})
		p = b.planned(plan(b.web))
		b.Expect(ReasonOf(b.Apply(b.ctx, p))).To(Equal(Conflict), "%s, replaced at the last moment", name)
		b.Expect(ReasonOf(b.Apply(b.ctx, p))).To(Equal(Conflict), "%s, replaced during the question", name)
		b.Expect(ReasonOf(errorOf(plan(p.Cluster)))).To(Equal(Conflict), "%s, by its UID", name)
		b.Expect(b.stored().DeletionTimestamp).To(BeNil())
		b.Expect(b.sizes()).To(HaveLen(2))
	}
}

func TestDeletingACluster(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Provisioning)
	controlPlane := &controlplanev1.OmniControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: b.web.Namespace, Name: "web"}}
	orphan := func(value string) {
		b.Expect(env.Client.Patch(b.ctx, controlPlane, client.RawPatch(client.Merge.Type(), []byte(`{"spec": {"deletePolicy": `+value+`}}`)))).To(Succeed())
	}
	orphan(`{"orphan": true}`)
	p := b.planned(b.PlanDeleteCluster(b.ctx, b.web))
	b.Expect(p.Effects).To(ContainElement(ContainSubstring("run on")))
	orphan("null")
	b.Expect(ReasonOf(b.Apply(b.ctx, p))).To(Equal(Conflict), "the user agreed to orphaning only")

	p = b.planned(b.PlanDeleteCluster(b.ctx, b.web))
	b.meddle(func(cluster *clusterv1.Cluster) {
		cluster.Labels = map[string]string{controlplanev1.ProtectedLabel: ""}
	})
	outcome{reason: Conflict, says: "is protected"}.checkRefusal(b, b.Apply(b.ctx, p))
	b.meddle(func(cluster *clusterv1.Cluster) { cluster.Labels = nil })

	b.bring(lifecycletest.Running)
	node := b.runOnWeb()
	outcome{reason: Conflict, says: "omnebula delete cluster web"}.checkRefusal(b, b.Apply(b.ctx, p))
	b.Expect(env.Client.Delete(b.ctx, node)).To(Succeed())
	b.Expect(b.stored().DeletionTimestamp).To(BeNil())

	b.Expect(b.Apply(b.ctx, p)).To(Succeed(), "machines that came meanwhile do not void the answer")
	b.Expect(b.stored().DeletionTimestamp).NotTo(BeNil())
}

// runOnWeb gives the management cluster a Node that is one of web's machines.
func (b *bench) runOnWeb() *corev1.Node {
	machine := &clusterv1.Machine{}
	b.Expect(env.Client.Get(b.ctx, client.ObjectKey{Namespace: b.web.Namespace, Name: "web-cp-0"}, machine)).To(Succeed())
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Name}, Spec: corev1.NodeSpec{ProviderID: machine.Spec.ProviderID}}
	b.Expect(env.Client.Create(b.ctx, node)).To(Succeed())
	return node
}

func (b *bench) publishManagement() {
	env.StartManager(b.t, func(_ context.Context, mgr ctrl.Manager) error { return selfmanaged.Setup(mgr, provider.Options{}) }, b.web.Namespace)
}

func TestATenantCannotDeleteAClusterThatManagesItself(t *testing.T) {
	b := newBench(t)
	rolestest.Install(t, env)
	b.connect(rolestest.Tenant(t, env, b.web.Namespace, "alice"), nil)
	planning := func() error { return errorOf(b.PlanDeleteCluster(b.ctx, b.web)) }
	b.addWeb(lifecycletest.Failing)
	b.Eventually(planning).Should(Succeed(), "it has no machine that anything could run on")

	b.bring(lifecycletest.Running)
	node := b.runOnWeb()
	controlPlane := &controlplanev1.OmniControlPlane{ObjectMeta: metav1.ObjectMeta{
		Namespace: b.web.Namespace, Name: "web", Annotations: map[string]string{selfmanaged.Annotation: "v1/the-uid-before-a-move/external"},
	}}
	b.Expect(env.Client.Patch(b.ctx, controlPlane, client.Merge)).To(Succeed())
	outcome{reason: Forbidden, says: "cannot tell"}.checkRefusal(b, planning())
	b.publishManagement()
	b.Eventually(planning).Should(MatchError(ContainSubstring("only an administrator")))

	b.Expect(env.Client.Delete(b.ctx, node)).To(Succeed())
	b.Expect(env.Client.Delete(b.ctx, &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: b.web.Namespace, Name: node.Name}})).To(Succeed())
	b.Eventually(planning).Should(Succeed())
}

func TestSomeoneWithoutRightsIsRefusedWhilePlanning(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Running)
	b.connect(rolestest.As(env, "mallory"), nil)
	b.Expect(b.Namespaces(b.ctx, b.web.Namespace)).To(Equal(Namespaces{Items: []string{}}))
	b.Expect(ReasonOf(errorOf(b.Kubeconfig(b.ctx, b.web)))).To(Equal(Forbidden))

	// This one may read everything.
	b.connect(env.Config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method != http.MethodGet {
			request = request.Clone(request.Context())
			request.Header.Set("Impersonate-User", "reader")
		}
		return next.RoundTrip(request)
	})
	other := newWeb
	other.Name = "other"
	b.Expect(ReasonOf(errorOf(b.PlanCreateCluster(b.ctx, b.web.Namespace, other)))).To(Equal(Forbidden))
	b.Expect(ReasonOf(errorOf(b.PlanDeleteNodeGroup(b.ctx, b.web, "gpu")))).To(Equal(Forbidden))
	b.Expect(ReasonOf(errorOf(b.PlanDeleteCluster(b.ctx, b.web)))).To(Equal(Forbidden))

	forGit := b.planned(b.Untried().PlanCreateCluster(b.ctx, b.web.Namespace, other))
	b.Expect(forGit.Manifests).To(ContainSubstring("name: other"))
	b.Expect(ReasonOf(b.Apply(b.ctx, forGit))).To(Equal(Forbidden))

	b.connect(env.Config, nil)
	b.Expect(b.Namespaces(b.ctx)).To(And(HaveField("All", true), HaveField("Items", And(ContainElement(b.web.Namespace), Not(ContainElement("kube-system"))))))
}
