package web_test

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/console/web/browsertest"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
)

const (
	currentPlan = `[aria-label="What will happen"][aria-busy="false"]`
	groupRows   = `table[aria-label="Groups"] tbody tr`
)

// onClusterPage returns a browser that shows the cluster web, with the groups gpu and workers.
func onClusterPage(t *testing.T, stage lifecycletest.Stage) (b *browsertest.Browser, namespace string) {
	t.Helper()
	namespace = lifecycletest.Namespace(t, env)
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{
		Name: "web", Kubernetes: "v1.34.3", Stage: stage, Groups: []lifecycletest.Group{{Name: "gpu", Count: 1}, {Name: "workers", Count: 2}},
	})
	b, _ = signedIn(t, namespace)
	b.Click("web")
	b.Await(groupRows, HaveLen(3))
	return b, namespace
}

func groupsOf(t *testing.T, namespace string) []clusterv1.MachineDeploymentTopology {
	t.Helper()
	return readCluster(t, namespace, "web").Spec.Topology.Workers.MachineDeployments
}

func TestCreateFormShowsErrorsInPlaceAndKeepsWhatWasTyped(t *testing.T) {
	g, namespace, other := NewWithT(t), lifecycletest.Namespace(t, env), lifecycletest.Namespace(t, env)
	b, _ := signedIn(t, other)
	b.Click("Create cluster")
	b.Fill("name", "web")
	g.Expect(b.Texts(".field-error")).To(BeEmpty(), "fields that were not reached are not scolded")
	b.Press(browsertest.Enter)
	b.See("#note-publicNetwork[role=alert]", "private, public, storage")
	g.Eventually(b.Focused, "1m").Should(Equal("Public network"))

	b.Choose("Public network", "public")
	b.Choose("Private network", "private")
	b.Click("ha")
	b.See(".locked", "Fixed by ha: Machines 3")
	b.Click("Add node group")
	b.Fill("nodeGroups[1].name", "workers")
	b.See(`[aria-label="Node group 2"] .field-error`, "workers")
	b.Fill("nodeGroups[1].name", "gpu")
	b.Fill("nodeGroups[1].count", "4")
	b.Click("Remove node group 1")
	b.Choose("Namespace", namespace)
	b.See(".yaml:not(.stale)", "namespace: "+namespace)

	b.Click("Create cluster")
	b.See("#state", "PENDING")
	g.Expect(readCluster(t, namespace, "web").Spec.Topology.ControlPlane.Replicas).To(HaveValue(BeEquivalentTo(3)))
	g.Expect(groupsOf(t, namespace)).To(ConsistOf(And(HaveField("Name", "gpu"), HaveField("Replicas", HaveValue(BeEquivalentTo(4))))))
}

func TestDialogOutlivesLiveUpdates(t *testing.T) {
	g := NewWithT(t)
	b, namespace := onClusterPage(t, lifecycletest.Running)
	b.Click("Add a description")
	b.Fill("description", "<b>Half")
	lifecycletest.Bring(t, env, namespace, "web", lifecycletest.Degraded)
	b.See("#state", "WARNING")
	b.See(".notice", "VM failed")
	b.Press(" typed</b>")
	b.Click("Save")
	b.See("#description", "<b>Half typed</b>")
	g.Expect(readCluster(t, namespace, "web").Annotations).To(HaveKeyWithValue(clusterstate.DescriptionAnnotation, "<b>Half typed</b>"))

	b.Click("Recover")
	b.See(currentPlan, "web-workers-1")
	b.Fill("confirmation", "web")
	b.Click("Recover")
	b.See(".toast", "Recovering web")
}

func TestNodeGroupsAreAddedAndHeldBack(t *testing.T) {
	g := NewWithT(t)
	b, namespace := onClusterPage(t, lifecycletest.Running)
	b.Click("Add node group")
	b.Fill("name", "batch")
	b.Click("large")
	b.Click("More machines")
	b.Click("Add node group")
	b.See(groupRows, "batch")
	g.Expect(groupsOf(t, namespace)[2]).To(And(HaveField("Class", "large"), HaveField("Replicas", HaveValue(BeEquivalentTo(2)))))
	lifecycletest.Bring(t, env, namespace, "web", lifecycletest.Running)

	b.Click("Upgrade")
	b.See("#note-talos", "fixes Talos at")
	b.Click("gpu")
	b.See(currentPlan, "v1.35.0")
	b.Fill("confirmation", "web")
	b.Click("Upgrade")
	b.See(groupRows, "held back")
	g.Expect(readCluster(t, namespace, "web").Spec.Topology.Version).To(Equal("v1.35.0"))
	g.Expect(groupsOf(t, namespace)[0].Metadata.Annotations).To(HaveKey(clusterv1.ClusterTopologyDeferUpgradeAnnotation))
}

func TestNothingIsDestroyedButWhatWasShownAndConfirmed(t *testing.T) {
	g := NewWithT(t)
	b, namespace := onClusterPage(t, lifecycletest.Running)
	b.Click("Delete gpu")
	b.Fill("confirmation", "we"+browsertest.Enter)
	g.Expect(b.Texts(`dialog [type="submit"][aria-disabled="true"]`)).To(HaveLen(1))
	b.Press(browsertest.Escape)
	b.Await("dialog", BeEmpty())
	g.Expect(b.Focused()).To(Equal("Delete gpu"))

	b.Click("Scale workers")
	b.Click("Fewer machines")
	b.See(currentPlan, "from 2 to 1")
	b.Fill("confirmation", "web")
	cluster := readCluster(t, namespace, "web")
	before := cluster.DeepCopy()
	cluster.Spec.Topology.Workers.MachineDeployments[1].Replicas = new(int32(5))
	g.Expect(env.Client.Patch(t.Context(), cluster, client.MergeFrom(before))).To(Succeed())
	b.Click("Scale")
	b.See("dialog [role=alert]", "has changed since the plan was made")
	b.See(currentPlan, "from 5 to 1")
	g.Expect(groupsOf(t, namespace)).To(HaveExactElements(HaveField("Name", "gpu"), HaveField("Replicas", HaveValue(BeEquivalentTo(5)))))

	b.Click("Cancel")
	b.Click("Delete gpu")
	b.Fill("confirmation", "web")
	b.Click("Delete node group")
	b.See(".toast", "Deleting gpu")
	g.Expect(groupsOf(t, namespace)).To(ConsistOf(HaveField("Name", "workers")))
}
