package e2e_test

import (
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("A self-managed cluster", Ordered, Label("pivot"), func() {
	const (
		newKubernetes, newTalos = "v1.35.0", "v1.13.2"
		managers                = 5
	)
	var (
		size = framework.Size{ControlPlane: 1, Workers: 1}
		// self is the sandbox as seen from within the cluster, which holds its own objects.
		self    *framework.Sandbox
		cluster *framework.Cluster
	)

	omnebula := func(ctx SpecContext, stdin string, args ...string) {
		GinkgoHelper()
		_, err := framework.Command{Program: box.Env.Program("omnebula"), Args: args, Environ: box.Env.Environ(), Stdin: stdin}.Run(ctx)
		Expect(err).NotTo(HaveOccurred())
	}
	machineOf := func(ctx SpecContext, controlPlane bool) *clusterv1.Machine {
		machines := cluster.Machines(ctx)
		return &machines[slices.IndexFunc(machines, func(m clusterv1.Machine) bool { return util.IsControlPlaneMachine(&m) == controlPlane })]
	}
	expectManagersOn := func(ctx SpecContext, machine *clusterv1.Machine) {
		GinkgoHelper()
		Eventually(ctx, self.ManagerPods).Should(And(HaveLen(managers), HaveEach(And(
			HaveField("Spec.NodeName", machine.Status.NodeRef.Name),
			HaveField("Status.ContainerStatuses", ConsistOf(HaveField("Ready", true))),
		))))
	}
	// The drain's own event may be lost with the manager that it evicts, so a finalizer keeps the record readable.
	deleteAndExpectDrain := func(ctx SpecContext, machine *clusterv1.Machine, remove func()) {
		GinkgoHelper()
		const finalizer = "e2e.example.com/witness"
		self.Edit(ctx, machine, func() { machine.Finalizers = append(machine.Finalizers, finalizer) })
		remove()
		Eventually(ctx, func() []string {
			self.Exists(ctx, machine)
			return machine.Finalizers
		}).Should(ConsistOf(finalizer))
		Expect(machine.Status.Deletion).To(HaveField("NodeDrainStartTime", Not(BeZero())), "it was not drained")
		self.Edit(ctx, machine, func() { machine.Finalizers = nil })
	}

	BeforeAll(func(ctx SpecContext) {
		inSeed := box.NewCluster(ctx, "self", size, "KUBERNETES_VERSION=v1.34.3", "TALOS_VERSION=v1.12.6")
		kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
		omnebula(ctx, inSeed.Manifest.YAML(), "up", "-f", "-", "--seed", "kubeconfig", "--write-kubeconfig", kubeconfig, "--timeout", "10m")
		self = box.Through(kubeconfig)
		cluster = inSeed.In(self)
	})

	It("holds its objects, and the management cluster that was its seed runs on without them", func(ctx SpecContext) {
		cluster.WaitAvailable(ctx, size)
		Expect(box.Exists(ctx, cluster.Object())).To(BeFalse())
		Expect(cluster.In(box).Machines(ctx)).To(BeEmpty())
		Expect(box.ManagerPods(ctx)).To(HaveLen(managers))
	})

	It("runs core on one of its Nodes, as a Pod that knows its name", func(ctx SpecContext) {
		expectManagersOn(ctx, machineOf(ctx, false))
		Expect(self.ManagerPods(ctx)).To(ContainElement(And(
			HaveField("Namespace", "capi-system"),
			HaveField("Spec.Containers", ConsistOf(HaveField("Env", ContainElements(HaveField("Name", "POD_NAME"), HaveField("Name", "POD_NAMESPACE"))))),
		)))
	})

	It("scales up, and down by the worker that its controllers run on", func(ctx SpecContext) {
		first, larger := machineOf(ctx, false), framework.Size{ControlPlane: 1, Workers: 2}
		Expect(cluster.Scale(ctx, larger)).To(Succeed())
		cluster.WaitAvailable(ctx, larger)

		self.Edit(ctx, first, func() { metav1.SetMetaDataAnnotation(&first.ObjectMeta, clusterv1.DeleteMachineAnnotation, "") })
		deleteAndExpectDrain(ctx, first, func() { Expect(cluster.Scale(ctx, size)).To(Succeed()) })
		cluster.WaitJoined(ctx, size)
		expectManagersOn(ctx, machineOf(ctx, false))
	})

	It("rolls out its only control-plane machine, which its controllers run on", func(ctx SpecContext) {
		old, worker := machineOf(ctx, true), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machineOf(ctx, false).Status.NodeRef.Name}}
		self.Edit(ctx, worker, func() { worker.Spec.Unschedulable = true })
		for _, pod := range self.ManagerPods(ctx) {
			Expect(client.IgnoreNotFound(self.Client.SubResource("eviction").Create(ctx, &pod, &policyv1.Eviction{}))).To(Succeed())
		}
		expectManagersOn(ctx, old)

		deleteAndExpectDrain(ctx, old, func() {
			cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) { spec.Rollout.After = metav1.Now() })
		})
		cluster.WaitAvailable(ctx, size)
		expectManagersOn(ctx, machineOf(ctx, true))
		Expect(box.Holdings(ctx)).To(And(HaveField("VMs", HaveLen(size.Total())), HaveField("OmniLinks", HaveLen(size.Total()))))
		Expect(cluster.InOmni(ctx).History.QuorumLost).To(BeFalse())
		self.Edit(ctx, worker, func() { worker.Spec.Unschedulable = false })
	})

	It("upgrades Talos and Kubernetes, though that reboots its controllers", func(ctx SpecContext) {
		before, vms := self.ManagerPods(ctx), box.Holdings(ctx).VMs
		cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) {
			spec.Version, spec.Talos.Version = newKubernetes, newTalos
		})
		// The API is down while the only etcd member reboots, which this first wait allows for.
		Eventually(ctx, cluster.Nodes).Should(HaveEach(HaveField("Status.NodeInfo", And(
			HaveField("KubeletVersion", newKubernetes), HaveField("OSImage", ContainSubstring(newTalos))))))
		Eventually(ctx, cluster.Machines).Should(HaveEach(HaveField("Spec.Version", newKubernetes)))
		Eventually(ctx, self.Condition(cluster.ControlPlane(), controlplanev1.VersionsUpToDateCondition)).Should(framework.BeTrueCondition())
		Expect(box.Holdings(ctx).VMs).To(Equal(vms))
		for _, pod := range before {
			Expect(self.Exists(ctx, &pod)).To(BeFalse(), "%s outlived the reboot", pod.Name)
		}
	})

	It("leaves nothing after `omnebula delete cluster`", func(ctx SpecContext) {
		omnebula(ctx, "", "delete", "cluster", cluster.Name, "-n", cluster.Namespace, "--kubeconfig", self.Kubeconfig(), "--yes", "--timeout", "10m")
		box.ExpectNothingLeft(ctx)
	})
})
