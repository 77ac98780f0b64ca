package e2e_test

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/dist"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

const loneMachine = `
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenNebulaMachine
metadata:
  name: lone
  labels: {cluster.x-k8s.io/cluster-name: gone}
  finalizers: [` + infrav1.OpenNebulaMachineFinalizer + `]
spec: {connectionRef: {name: alone}, image: {name: talos}, networks: [{name: private}], vcpu: 2, memory: 2Gi}
`

// kindsNotInstalled are those of other providers that the templates use and no spec installs.
var kindsNotInstalled = []string{"KubeadmControlPlane", "RKE2ControlPlane", "RKE2ConfigTemplate"}

var _ = Describe("Installing with clusterctl from dist/", Ordered, func() {
	var (
		empty   *framework.Sandbox
		distDir string
		// fromDist points clusterctl away from the sandbox's own repository.
		fromDist []string
	)
	// The sandbox's own repository has another version, and so cannot be mistaken for this one.
	version := release.DefaultVersion + "-install"
	small := framework.Size{ControlPlane: 1, Workers: 1}
	initialize := func(ctx context.Context, providers ...string) {
		GinkgoHelper()
		Expect(empty.Clusterctl(ctx, fromDist, append([]string{"init", "--wait-providers"}, providers...)...)).Error().NotTo(HaveOccurred())
		// While this is being deleted, the next init would take cert-manager for absent, and download it.
		Eventually(ctx, empty.Exists).WithArguments(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "cert-manager-test"}}).Should(BeFalse())
	}

	BeforeAll(func(ctx SpecContext) {
		distDir = writeDist(ctx, dist.Options{Version: version})
		fromDist = []string{"CLUSTERCTL_CONFIG=" + filepath.Join(distDir, release.ConfigFile)}
		empty = framework.StartSandbox(ctx, sandbox.Options{Empty: true})
	})
	JustAfterEach(func(ctx SpecContext) { empty.DumpIfFailed(ctx) })

	It("gives an infrastructure provider that works without the others", func(ctx SpecContext) {
		initialize(ctx, "--infrastructure", release.Name, "--bootstrap", "-", "--control-plane", "-")
		inventory, err := empty.Kubectl(ctx, "", "get", "providers.clusterctl.cluster.x-k8s.io", "--all-namespaces",
			"--output", "jsonpath={range .items[*]}{.metadata.name}:{.version} {end}")
		Expect(strings.Fields(inventory), err).To(ConsistOf("cluster-api:"+release.CoreVersion, "infrastructure-omnebula:"+version))

		namespace := empty.NewNamespace(ctx, "alone")
		all := empty.Render(ctx, namespace, "alone", small, fromDist...)
		connection := append(all.OfKind("OpenNebulaConnection"), all.OfKind("Secret")...)
		Expect(empty.Apply(ctx, connection)).To(Succeed())
		Expect(empty.Kubectl(ctx, "", "wait", "--for=condition=Ready", "--timeout="+framework.Patience.String(),
			"--namespace", namespace, "opennebulaconnection/alone")).Error().NotTo(HaveOccurred())

		By("deleting a machine, which looks for a delete policy in a kind that is not installed")
		Expect(empty.Kubectl(ctx, loneMachine, "create", "--namespace", namespace, "--filename=-")).Error().NotTo(HaveOccurred())
		Expect(empty.Kubectl(ctx, loneMachine, "delete", "--namespace", namespace, "--filename=-", "--timeout="+framework.Patience.String())).
			Error().NotTo(HaveOccurred())
		Expect(empty.Delete(ctx, connection)).To(Succeed())
	})

	It("gives an add-on provider that works with no Omni kind installed", func(ctx SpecContext) {
		initialize(ctx, "--addon", release.Name, "--bootstrap", "-", "--control-plane", "-")
		export := &addonsv1.KubeconfigExport{ObjectMeta: metav1.ObjectMeta{Namespace: empty.NewNamespace(ctx, "export"), Name: "early"}}
		export.Spec.ClusterRef.Name, export.Spec.TargetSecretRef.Name, export.Spec.ServiceAccount.User = "absent", "early", "someone"
		export.Spec.ServiceAccount.Groups = []addonsv1.SubjectName{"readers"}
		Expect(empty.Client.Create(ctx, export)).To(Succeed())
		Eventually(ctx, empty.Condition(export, clusterv1.ReadyCondition)).Should(framework.BeBlockedBy(addonsv1.ClusterNotFoundReason))
	})

	It("gives an infrastructure provider that the kubeadm bootstrap provider drives, with no Omni kind installed", func(ctx SpecContext) {
		installKubeadmBootstrap(ctx, empty)
		Expect(empty.Kubectl(ctx, "", "get", "crds", "--output=name")).NotTo(MatchRegexp("omni(config|connection|controlplane)"))
		cluster := createKubeadmCluster(ctx, empty, fromDist)
		cluster.expectJoin(ctx, cluster.first, "kubeadm init", "PRIVATE KEY")

		infrastructure := &infrav1.OpenNebulaCluster{ObjectMeta: cluster.Object().ObjectMeta}
		Expect(empty.Exists(ctx, infrastructure)).To(BeTrue())
		cluster.expectJoin(ctx, cluster.worker(ctx), "kubeadm join", "apiServerEndpoint: "+infrastructure.Status.Router.PublicIP+":6443")

		Expect(empty.Delete(ctx, cluster.Manifest)).To(Succeed())
		Eventually(ctx, empty.Holdings).Should(BeZero())
	})

	It("gives an available cluster once the others are added", func(ctx SpecContext) {
		initialize(ctx, "--bootstrap", release.Name, "--control-plane", release.Name)
		cluster := empty.NewCluster(ctx, "first", small, fromDist...)
		cluster.Apply(ctx)
		cluster.WaitAvailable(ctx, small)

		By("protecting it")
		object := cluster.Object()
		empty.Edit(ctx, object, func() { metav1.SetMetaDataLabel(&object.ObjectMeta, controlplanev1.ProtectedLabel, "true") })
		for _, part := range []client.Object{object, cluster.Deployment()} {
			Eventually(ctx, empty.Client.Delete).WithArguments(part, client.DryRunAll).Should(MatchError(ContainSubstring("is protected")))
		}
		empty.Edit(ctx, object, func() { delete(object.Labels, controlplanev1.ProtectedLabel) })
		Eventually(ctx, empty.Client.Delete).WithArguments(cluster.Deployment(), client.DryRunAll).Should(Succeed())
	})

	It("takes every shipped template in a server-side dry run", func(ctx SpecContext) {
		namespace := empty.NewNamespace(ctx, "templates")
		names, err := fs.Glob(omnebula.Assets, "templates/*.yaml")
		Expect(names, err).NotTo(BeEmpty())
		for _, name := range names {
			By(name)
			file := filepath.Join(distDir, "infrastructure-omnebula", version, path.Base(name))
			Expect(file).To(BeARegularFile())
			text, err := empty.Clusterctl(ctx, fromDist, generateArgs(file, namespace)...)
			Expect(err).NotTo(HaveOccurred())
			objects, err := utilyaml.ToUnstructured([]byte(text))
			Expect(err).NotTo(HaveOccurred())
			manifest := withoutKinds(objects, kindsNotInstalled...).YAML()
			Expect(empty.Kubectl(ctx, manifest, "create", "--dry-run=server", "--validate=strict", "--namespace", namespace, "--filename=-")).
				To(ContainSubstring("created (server dry run)"))
		}
	})
})

// writeDist makes a release with the programs of bin/, and without the parts that only publishing needs.
func writeDist(ctx context.Context, o dist.Options) string {
	GinkgoHelper()
	cli, err := programs.Find(programs.Omnebula)
	Expect(err).NotTo(HaveOccurred())
	o.Dir, o.Local, o.Compile = filepath.Join(GinkgoT().TempDir(), "dist"), true, dist.CopyFrom(filepath.Dir(cli))
	Expect(dist.Write(ctx, o)).To(Succeed())
	return o.Dir
}

// generateArgs asks clusterctl for a cluster template by its flavor, and for any other file, such as a ClusterClass, by its path.
func generateArgs(file, namespace string) []string {
	flavor, isTemplate := strings.CutPrefix(strings.TrimSuffix(filepath.Base(file), ".yaml"), "cluster-template")
	if !isTemplate {
		return []string{"generate", "yaml", "--from", file}
	}
	return []string{"generate", "cluster", "dry", "--target-namespace", namespace, "--flavor", strings.TrimPrefix(flavor, "-")}
}
