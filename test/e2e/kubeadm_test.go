package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	kubeadmv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

// installKubeadmBootstrap has clusterctl install the real provider, webhooks and all, beside core.
func installKubeadmBootstrap(ctx context.Context, s *framework.Sandbox) {
	GinkgoHelper()
	Expect(programs.Find(programs.KubeadmBootstrap)).To(BeARegularFile())
	core, err := release.Core(ctx)
	Expect(err).NotTo(HaveOccurred())
	kubeadm, err := release.KubeadmBootstrap(ctx)
	Expect(err).NotTo(HaveOccurred())
	dir := GinkgoT().TempDir()
	Expect(release.WriteRepository(dir, []release.Provider{core, kubeadm})).To(Succeed())
	Expect(s.Clusterctl(ctx, []string{"CLUSTERCTL_CONFIG=" + filepath.Join(dir, release.ConfigFile)},
		"init", "--wait-providers", "--bootstrap", kubeadm.Name, "--control-plane", "-")).Error().NotTo(HaveOccurred())
}

// kubeadmCluster is the kubeadm flavor, with the spec in the place of its control-plane provider and its kubelets.
type kubeadmCluster struct {
	*framework.Cluster
	sandbox *framework.Sandbox
	// first is the one control-plane Machine.
	first    *clusterv1.Machine
	workload kubernetes.Interface
}

func createKubeadmCluster(ctx context.Context, s *framework.Sandbox, variables []string) *kubeadmCluster {
	GinkgoHelper()
	c := &kubeadmCluster{Cluster: s.Cluster(s.NewNamespace(ctx, "kubeadm"), "kubeadm"), sandbox: s}
	text, err := s.Clusterctl(ctx, variables, "generate", "cluster", c.Name, "--target-namespace", c.Namespace,
		"--flavor", "kubeadm", "--worker-machine-count", "1")
	Expect(err).NotTo(HaveOccurred())
	c.Manifest, err = utilyaml.ToUnstructured([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	controlPlane := c.Manifest.OfKind("KubeadmControlPlane")[0]
	c.Manifest = withoutKinds(c.Manifest, controlPlane.GetKind())
	unstructured.RemoveNestedField(c.Manifest.OfKind("Cluster")[0].Object, "spec", "controlPlaneRef")

	c.startAPIServer(ctx)
	DeferCleanup(s.Delete, c.Manifest)
	Eventually(ctx, s.Apply).WithArguments(c.Manifest).Should(Succeed(), "the webhooks may still be starting")
	c.createFirstMachine(ctx, controlPlane)
	return c
}

// startAPIServer comes first, or core would write a kubeconfig for the simulated router's address.
func (c *kubeadmCluster) startAPIServer(ctx context.Context) {
	GinkgoHelper()
	server, err := localcluster.Start(context.WithoutCancel(ctx), localcluster.Options{Dir: GinkgoT().TempDir(), Bare: true})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Stop)
	c.workload, err = kubernetes.NewForConfig(server.RESTConfig())
	Expect(err).NotTo(HaveOccurred())

	kubeconfig, err := os.ReadFile(server.KubeconfigPath())
	Expect(err).NotTo(HaveOccurred())
	stored := c.KubeconfigSecret()
	stored.Labels, stored.Data = map[string]string{clusterv1.ClusterNameLabel: c.Name}, map[string][]byte{secret.KubeconfigDataName: kubeconfig}
	Expect(c.sandbox.Client.Create(ctx, stored)).To(Succeed())
}

func (c *kubeadmCluster) createFirstMachine(ctx context.Context, controlPlane unstructured.Unstructured) {
	GinkgoHelper()
	meta := func() metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Name + "-control-plane", Labels: map[string]string{
			clusterv1.ClusterNameLabel: c.Name, clusterv1.MachineControlPlaneLabel: "",
		}}
	}
	template := &infrav1.OpenNebulaMachineTemplate{ObjectMeta: meta()}
	Expect(c.sandbox.Exists(ctx, template)).To(BeTrue())
	infrastructure := &infrav1.OpenNebulaMachine{ObjectMeta: meta()}
	infrastructure.Spec.OpenNebulaMachineSettings = template.Spec.Template.Spec

	spec, _, err := unstructured.NestedMap(controlPlane.Object, "spec", "kubeadmConfigSpec")
	Expect(spec, err).NotTo(BeEmpty())
	config := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	config.SetGroupVersionKind(kubeadmv1.GroupVersion.WithKind("KubeadmConfig"))
	config.SetNamespace(c.Namespace)
	config.SetName(template.Name)

	c.first = &clusterv1.Machine{ObjectMeta: meta(), Spec: clusterv1.MachineSpec{
		ClusterName: c.Name, Version: c.sandbox.Env.Variables["KUBERNETES_VERSION"],
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "OpenNebulaMachine", Name: template.Name},
		Bootstrap: clusterv1.Bootstrap{
			ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: kubeadmv1.GroupVersion.Group, Kind: config.GetKind(), Name: template.Name},
		},
	}}
	for _, object := range []client.Object{infrastructure, config, c.first} {
		Expect(c.sandbox.Client.Create(ctx, object)).To(Succeed())
	}
}

// expectJoin follows a Machine from its cloud-config, which must hold the words, to its Node and its blanked context.
func (c *kubeadmCluster) expectJoin(ctx context.Context, machine *clusterv1.Machine, words ...string) {
	GinkgoHelper()
	s := c.sandbox
	Eventually(ctx, func() bool { return s.Exists(ctx, machine) && machine.Spec.ProviderID != "" }).Should(BeTrue(), "the Machine has no providerID")
	vm := s.VMOf(ctx, machine)
	data := c.Secret(*machine.Spec.Bootstrap.DataSecretName)
	Expect(s.Exists(ctx, data)).To(BeTrue())
	cloudConfig := s.UserData(ctx, vm)
	Expect(cloudConfig).To(And(Equal(string(data.Data["value"])), HavePrefix("## template: jinja\n#cloud-config\n")))
	for _, word := range append(words, "one://$VMID", "directory: /etc/kubernetes/patches") {
		Expect(cloudConfig).To(ContainSubstring(word))
	}

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: vm.Name}, Spec: corev1.NodeSpec{ProviderID: "one://" + s.GuestContext(ctx, vm).VMID}}
	Expect(c.workload.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	infrastructure := &infrav1.OpenNebulaMachine{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: machine.Spec.InfrastructureRef.Name}}
	Eventually(ctx, s.Condition(infrastructure, infrav1.BootstrapDataBlankedCondition)).Should(framework.BeTrueCondition())
	Expect(s.UserData(ctx, vm)).To(BeEmpty())
	Expect(s.VMOf(ctx, machine).UUID).To(And(Not(BeEmpty()), Equal(vm.UUID)))
	Expect(machine.Status.NodeRef.Name).To(Equal(node.Name))
}

func (c *kubeadmCluster) worker(ctx context.Context) *clusterv1.Machine {
	GinkgoHelper()
	Eventually(ctx, c.Machines).Should(HaveLen(2))
	machines := slices.DeleteFunc(c.Machines(ctx), func(m clusterv1.Machine) bool { return m.Name == c.first.Name })
	return &machines[0]
}

func withoutKinds(manifest framework.Manifest, kinds ...string) framework.Manifest {
	return slices.DeleteFunc(manifest, func(object unstructured.Unstructured) bool { return slices.Contains(kinds, object.GetKind()) })
}
