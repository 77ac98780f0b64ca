package e2e_test

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("Suspending, protecting, restoring and orphaning", Ordered, func() {
	alone, pair := framework.Size{ControlPlane: 1}, framework.Size{ControlPlane: 1, Workers: 1}
	var edge, lasting, restored *framework.Cluster

	BeforeAll(func(ctx SpecContext) {
		edge, lasting = applyWithConnections(ctx, "no-workers.yaml", "edge"), applyWithConnections(ctx, "orphan.yaml", "lasting")
		restored = box.NewCluster(ctx, "restored", pair)
		edge.WaitAvailable(ctx, alone)
		lasting.WaitAvailable(ctx, pair)
	})

	AfterAll(emptyBackEndsByHand)

	It("runs Pods on the control plane of a cluster with no workers", func(ctx SpecContext) {
		Eventually(ctx, box.Condition(edge.ControlPlane(), controlplanev1.WorkloadsSchedulableCondition)).Should(framework.BeTrueCondition())
		Expect(edge.Nodes(ctx)).To(ConsistOf(HaveField("Spec.Taints", BeEmpty())))
	})

	It("makes nothing for a cluster that is suspended from the start", func(ctx SpecContext) {
		before := box.Holdings(ctx)
		staged := applyWithConnections(ctx, "suspend.yaml", "staged")
		Eventually(ctx, box.Condition(staged.ControlPlane(), controlplanev1.SyncedCondition)).
			Should(framework.BeBlockedBy(controlplanev1.SuspendedReason, "create Cluster "+staged.OmniName()))
		Expect(box.Holdings(ctx)).To(Equal(before))
		staged.Delete(ctx)
	})

	It("denies every way of deleting a protected cluster", func(ctx SpecContext) {
		kubectl := func(args ...string) error {
			_, err := box.Kubectl(ctx, "", append(args, "--namespace", lasting.Namespace)...)
			return err
		}
		Expect(kubectl("label", "cluster", lasting.Name, controlplanev1.ProtectedLabel+"=true")).To(Succeed())
		targets := []string{"cluster/lasting", "omnicontrolplane/lasting", "machinedeployment/lasting-md-0", "namespace/" + lasting.Namespace}
		for _, target := range targets {
			Eventually(ctx, kubectl).WithArguments("delete", target, "--dry-run=server").Should(MatchError(ContainSubstring("Cluster lasting is protected")))
		}
		lasting.Apply(ctx)
		Expect(kubectl("label", "cluster", lasting.Name, controlplanev1.ProtectedLabel+"-")).To(Succeed())
		Eventually(ctx, kubectl).WithArguments("delete", "namespace/"+lasting.Namespace, "--dry-run=server").Should(Succeed())
	})

	It("brings back what was in the snapshot, and nothing younger", func(ctx SpecContext) {
		store := func(name string) {
			object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"from": edge.Name}}
			Expect(workloadOf(ctx, edge).CoreV1().ConfigMaps("default").Create(ctx, object, metav1.CreateOptions{})).NotTo(BeNil())
		}
		store("before")
		edge.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) { spec.BackupRequest = "now" })
		source := edge.ControlPlane()
		Eventually(ctx, box.Condition(source, controlplanev1.BackedUpCondition)).Should(framework.BeTrueCondition())
		Expect(box.Client.Get(ctx, client.ObjectKeyFromObject(source), source)).To(Succeed())
		store("after")

		restored.Manifest.EditControlPlane(func(spec *controlplanev1.OmniControlPlaneSpec) {
			spec.BootstrapSpec = controlplanev1.BootstrapSpec{ClusterUUID: source.Status.Backup.ClusterUUID, Snapshot: source.Status.Backup.Snapshot}
		})
		restored.Apply(ctx)
		restored.WaitAvailable(ctx, pair)
		Expect(workloadOf(ctx, restored).CoreV1().ConfigMaps("default").List(ctx, metav1.ListOptions{})).To(
			HaveField("Items", ConsistOf(And(HaveField("Name", "before"), HaveField("Data", HaveKeyWithValue("from", edge.Name))))))
	})

	It("leaves orphans running, whether deleted plainly, in the foreground or with their namespace", func(ctx SpecContext) {
		clusters := []*framework.Cluster{edge, restored, lasting}
		var workloads []kubernetes.Interface
		for _, cluster := range clusters {
			workloads = append(workloads, workloadOf(ctx, cluster))
		}
		cliUser{restored}.awaitRecord(ctx)
		before, calls := box.Holdings(ctx), box.CountCalls(ctx)

		orphan := func(spec *controlplanev1.OmniControlPlaneSpec) { spec.DeletePolicy.Orphan = true }
		edge.EditControlPlane(ctx, orphan)
		Expect(box.Client.Delete(ctx, edge.Object())).To(Succeed())
		restored.EditControlPlane(ctx, orphan)
		Expect(box.Client.Delete(ctx, restored.Object(), client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: lasting.Namespace}}
		Expect(box.Client.Delete(ctx, namespace)).To(Succeed())
		for _, object := range []client.Object{edge.Object(), restored.Object(), namespace} {
			Eventually(ctx, box.Exists).WithArguments(object).Should(BeFalse(), object.GetName()+" still exists")
		}

		Expect(calls.Writes(ctx)).To(Equal(map[string]int{framework.WriteRecordMethod: len(clusters)}))
		Expect(box.List(ctx, "--opennebula")).To(And(HaveLen(len(clusters)), HaveEach(HaveField("Management", record.Orphaned))))
		Expect(box.Holdings(ctx)).To(Equal(before))
		for i, size := range []framework.Size{alone, pair, pair} {
			Expect(workloads[i].CoreV1().Nodes().List(ctx, metav1.ListOptions{})).To(
				HaveField("Items", And(HaveLen(size.Total()), HaveEach(HaveField("Spec.Unschedulable", false)))), clusters[i].Name)
		}
	})
})

// applyWithConnections applies a cluster of docs/examples in a new namespace, with the connections that it names.
func applyWithConnections(ctx context.Context, file, name string) *framework.Cluster {
	GinkgoHelper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", "examples", file))
	Expect(err).NotTo(HaveOccurred())
	example, err := utilyaml.ToUnstructured(text)
	Expect(err).NotTo(HaveOccurred())
	cluster := box.Cluster(box.NewNamespace(ctx, name), name)
	for i := range example {
		example[i].SetNamespace(cluster.Namespace)
	}
	site := box.Render(ctx, cluster.Namespace, "site", framework.Size{ControlPlane: 1})
	cluster.Manifest = slices.Concat(site.OfKind("Secret"), site.OfKind("OpenNebulaConnection"), site.OfKind("OmniConnection"), example)
	DeferCleanup(box.Delete, cluster.Manifest)
	cluster.Apply(ctx)
	return cluster
}

func workloadOf(ctx context.Context, cluster *framework.Cluster) kubernetes.Interface {
	GinkgoHelper()
	workload, err := cluster.Workload(ctx)
	Expect(err).NotTo(HaveOccurred())
	return workload
}

// emptyBackEndsByHand removes orphans as their administrator would.
func emptyBackEndsByHand(ctx context.Context) {
	ca, err := base64.StdEncoding.DecodeString(box.Env.Variables["OMNI_CA_BASE64"])
	Expect(err).NotTo(HaveOccurred())
	omni := omnitest.Connect(GinkgoTB(), box.Env.Variables["OMNI_ENDPOINT"], box.Env.Variables["OMNI_SERVICE_ACCOUNT_KEY"], ca)
	held := box.Holdings(ctx)
	for _, name := range held.OmniClusters {
		Expect(omni.Teardown(ctx, omnires.NewCluster(name).Metadata())).Error().NotTo(HaveOccurred())
	}
	Eventually(ctx, box.Holdings).Should(HaveField("OmniClusters", BeEmpty()))
	for _, id := range held.VMs {
		box.Inject(ctx, sandbox.ChangeVM{VM: strconv.Itoa(id), Action: sandbox.DestroyVM})
	}
	Eventually(ctx, box.Holdings).Should(HaveField("VMs", BeEmpty()))
	for _, id := range held.OmniLinks {
		Expect(omni.Teardown(ctx, siderolink.NewLink(id, nil).Metadata())).Error().NotTo(HaveOccurred())
	}
	box.DeleteRecords(ctx)
	Eventually(ctx, box.Holdings).Should(BeZero())
}
