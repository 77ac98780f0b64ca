package e2e_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("Moving two clusters that share their connections", Label("pivot"), Ordered, func() {
	var (
		size             = framework.Size{ControlPlane: 1, Workers: 1}
		other            *framework.ManagementCluster
		namespace, state string
		plain, routed    *framework.Cluster
		holdings         framework.Holdings
		statuses         map[string][]string
		histories        map[string][]clusterstate.Event
		calls            framework.CallCounter
	)

	move := func(ctx context.Context, from *framework.Sandbox, args ...string) error {
		_, err := from.Clusterctl(ctx, nil, append([]string{"move", "--namespace", namespace}, args...)...)
		return err
	}
	pivot := func(ctx context.Context, from *framework.Sandbox, args ...string) (string, error) {
		program, err := programs.Find(programs.Omnebula)
		Expect(err).NotTo(HaveOccurred())
		return framework.Command{Program: program, Environ: from.Env.Environ(), Args: append([]string{
			"pivot", "--namespace", namespace, "--state-dir", state, "--timeout", framework.Patience.String(),
		}, args...)}.Run(ctx)
	}
	setProtected := func(ctx context.Context, protected bool) {
		if cluster := plain.Object(); box.Exists(ctx, cluster) {
			box.Edit(ctx, cluster, func() {
				metav1.SetMetaDataLabel(&cluster.ObjectMeta, controlplanev1.ProtectedLabel, fmt.Sprint(protected))
			})
		}
	}
	expectUntouchedIn := func(ctx context.Context, management *framework.Sandbox) {
		GinkgoHelper()
		plain.In(management).WaitAvailable(ctx, size)
		routed.In(management).WaitAvailable(ctx, size)
		Eventually(ctx, statusesIn).WithArguments(management, namespace).Should(BeComparableTo(statuses))
		Expect(box.Holdings(ctx)).To(Equal(holdings))
		Expect(calls.Writes(ctx)).To(BeEmpty())
		Expect(historiesIn(ctx, management, namespace)).To(Equal(histories))
	}

	BeforeAll(func(ctx SpecContext) {
		namespace, state = box.NewNamespace(ctx, "move"), GinkgoT().TempDir()
		plain, routed = box.Cluster(namespace, "plain"), box.Cluster(namespace, "routed")
		plain.Manifest = box.Render(ctx, namespace, plain.Name, size)
		routed.RenderFlavor(ctx, "router", size)
		useConnectionsOf(plain, routed)
		usePatchFromSecret(plain)
		DeferCleanup(box.Delete, append(routed.Manifest, plain.Manifest...))
		plain.Apply(ctx)
		routed.Apply(ctx)
		// Each of the moves must pass the protection policy.
		setProtected(ctx, true)
		DeferCleanup(setProtected, false)
		other = box.NewManagementCluster(ctx)
		other.Init(ctx)
		plain.WaitAvailable(ctx, size)
		routed.WaitAvailable(ctx, size)
		// What follows a Node's arrival, such as blanking its bootstrap data, is not the move's doing.
		Eventually(ctx, func(g Gomega) {
			earlier, counter := statuses, calls
			statuses, calls = statusesIn(ctx, box, namespace), box.CountCalls(ctx)
			g.Expect(statuses).To(BeComparableTo(earlier))
			g.Expect(counter.Writes(ctx)).To(BeEmpty())
		}).WithPolling(framework.Window / 2).Should(Succeed())
		holdings = box.Holdings(ctx)
		Expect(holdings.Routers).To(HaveLen(1))
		histories = historiesIn(ctx, box, namespace)
		Expect(histories).To(And(HaveLen(2), HaveEach(ContainElement(HaveField("State", record.Running)))))
	})

	It("goes there and back with clusterctl, whole and with no remote write", func(ctx SpecContext) {
		before := cliUser{plain}.show(ctx)
		Expect(before.History).To(ContainElement(HaveField("State", record.Provisioning)))
		Expect(move(ctx, box, "--to-kubeconfig", other.Kubeconfig())).To(Succeed())
		expectUntouchedIn(ctx, other.Sandbox)
		Eventually(ctx, cliUser{plain.In(other.Sandbox)}.show).Should(
			And(HaveField("State", record.Running), HaveField("Created", before.Created), HaveField("History", before.History)))
		Expect(box.Objects(ctx, namespace)).To(BeEmpty())

		Expect(move(ctx, other.Sandbox, "--to-kubeconfig", box.Kubeconfig())).To(Succeed())
		expectUntouchedIn(ctx, box)
		Expect(other.Objects(ctx, namespace)).To(BeEmpty())
	})

	It("is restored from clusterctl's folder after an interrupted restore", func(ctx SpecContext) {
		folder := GinkgoT().TempDir()
		Expect(move(ctx, box, "--to-directory", folder)).To(Succeed())
		Expect(os.ReadDir(folder)).To(HaveLen(len(statuses)))
		// The source is lost. This leaves its objects without any remote effect, and the sandbox fit for later specs.
		plain.SetPaused(ctx, true)
		routed.SetPaused(ctx, true)
		box.Forget(ctx, namespace)

		interrupted, kill := context.WithCancel(ctx)
		ended := make(chan error, 1)
		go func() {
			ended <- move(interrupted, box, "--from-directory", folder, "--to-kubeconfig", other.Kubeconfig())
		}()
		Eventually(ctx, other.Exists).WithArguments(plain.Deployment()).WithPolling(10 * time.Millisecond).Should(BeTrue())
		kill()
		Expect(<-ended).To(HaveOccurred())
		Expect(len(other.Objects(ctx, namespace))).To(BeNumerically("<", len(statuses)), "the restore was not interrupted")

		Expect(move(ctx, box, "--from-directory", folder, "--to-kubeconfig", other.Kubeconfig())).To(Succeed())
		expectUntouchedIn(ctx, other.Sandbox)
	})

	It("goes with omnebula pivot", func(ctx SpecContext) {
		Expect(pivot(ctx, other.Sandbox, routed.Name, "--to", box.Kubeconfig(), "--dry-run")).
			To(MatchRegexp(`(?s)OpenNebulaCluster routed\n.*kept in the source:.*OmniConnection plain\n`))
		Expect(pivot(ctx, other.Sandbox, "--to", box.Kubeconfig(), "--yes")).To(ContainSubstring("The target manages plain, routed"))
		expectUntouchedIn(ctx, box)
		Expect(other.Objects(ctx, namespace)).To(BeEmpty())
		Expect(filepath.Glob(filepath.Join(state, "*", "*"))).To(BeEmpty())
	})

	It("knows a cluster as its own target, even by a token that has run out", func(ctx SpecContext) {
		remote := box.DialOmni()
		defer remote.Close()
		ca, err := connection.ParseCA(box.Env.Variables["OMNI_CA_BASE64"])
		Expect(err).NotTo(HaveOccurred())
		issued, err := (&omni.Session{Client: remote, CA: ca}).IssueKubeconfig(ctx, omni.KubeconfigRequest{
			Cluster: plain.OmniName(), User: "brief", Groups: []string{"system:masters"}, Lifetime: time.Second,
		})
		Expect(err).NotTo(HaveOccurred())
		text, err := issued.Marshal(plain.Name)
		Expect(err).NotTo(HaveOccurred())
		file := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		Expect(os.WriteFile(file, text, 0o600)).To(Succeed())
		expired := box.Through(file)
		Eventually(ctx, func() error { return expired.Client.List(ctx, &corev1.NodeList{}) }).ShouldNot(Succeed())

		report, err := pivot(ctx, box, plain.Name, "--to", file, "--yes")
		Expect(report).To(ContainSubstring("The target will manage itself"))
		Expect(err).To(MatchError(ContainSubstring("the target lacks the provider control-plane-omnebula")))
	})

	It("scales and deletes them once the source is destroyed", func(ctx SpecContext) {
		Expect(other.Local.Stop()).To(Succeed())
		larger := framework.Size{ControlPlane: 1, Workers: 2}
		Expect(routed.Scale(ctx, larger)).To(Succeed())
		routed.WaitAvailable(ctx, larger)
		setProtected(ctx, false)
		// The policy reads Clusters from a cache of the API server's.
		for _, cluster := range []*framework.Cluster{routed, plain} {
			Eventually(ctx, box.Client.Delete).WithArguments(cluster.ControlPlane(), client.DryRunAll).Should(Succeed())
		}
		Expect(box.Delete(ctx, append(routed.Manifest, plain.Manifest...))).To(Succeed())
		box.ExpectNothingLeft(ctx)
	})
})

// useConnectionsOf takes the user's own connections and Secrets out of its manifest.
func useConnectionsOf(owner, user *framework.Cluster) {
	GinkgoHelper()
	user.Manifest = slices.DeleteFunc(user.Manifest, func(o unstructured.Unstructured) bool {
		return o.GetKind() == "Secret" || strings.HasSuffix(o.GetKind(), "Connection")
	})
	for _, o := range append(user.Manifest.OfKind("OpenNebulaCluster"), user.Manifest.OfKind(controlplanev1.OmniControlPlaneKind)...) {
		Expect(unstructured.SetNestedField(o.Object, owner.Name, "spec", "connectionRef", "name")).To(Succeed())
	}
}

func usePatchFromSecret(cluster *framework.Cluster) {
	GinkgoHelper()
	source := unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"namespace": cluster.Namespace, "name": "sysctls"},
		"stringData": map[string]any{"patch": `{"machine": {"sysctls": {"vm.swappiness": "10"}}}`},
	}}
	patch := bootstrapv1.Patch{Name: "sysctls"}
	patch.ValueFrom.SecretKeyRef.Name, patch.ValueFrom.SecretKeyRef.Key = source.GetName(), "patch"
	cluster.Manifest.EditControlPlane(func(spec *controlplanev1.OmniControlPlaneSpec) { spec.Patches = append(spec.Patches, patch) })
	cluster.Manifest = append(cluster.Manifest, source)
}

// statusesIn lists each object with the fields that its status has, and the state of each condition.
func statusesIn(ctx context.Context, management *framework.Sandbox, namespace string) map[string][]string {
	statuses := map[string][]string{}
	for _, o := range management.Objects(ctx, namespace) {
		status, _ := o.Object["status"].(map[string]any)
		found := slices.Collect(maps.Keys(status))
		conditions, _ := status["conditions"].([]any)
		for _, condition := range conditions {
			fields, _ := condition.(map[string]any)
			found = append(found, fmt.Sprint(fields["type"], "=", fields["status"]))
		}
		statuses[o.GetKind()+" "+o.GetName()] = slices.Sorted(slices.Values(found))
	}
	return statuses
}

func historiesIn(ctx context.Context, management *framework.Sandbox, namespace string) map[string][]clusterstate.Event {
	GinkgoHelper()
	var clusters clusterv1.ClusterList
	Expect(management.Client.List(ctx, &clusters, client.InNamespace(namespace))).To(Succeed())
	histories := map[string][]clusterstate.Event{}
	for _, cluster := range clusters.Items {
		history, err := clusterstate.HistoryOf(&cluster)
		Expect(err).NotTo(HaveOccurred())
		histories[cluster.Name] = history.Events
	}
	return histories
}
