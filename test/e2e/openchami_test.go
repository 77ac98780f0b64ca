package e2e_test

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("Bare metal through OpenCHAMI, flavor openchami", Ordered, func() {
	var (
		cluster *framework.Cluster
		before  sandbox.Status
	)

	BeforeAll(func(ctx SpecContext) {
		before = box.Status(ctx)
		cluster = applyFlavor(ctx, "openchami", framework.Size{ControlPlane: 1, Workers: 2})
	})

	It("turns three nodes of the inventory into a cluster, and starts each once", func(ctx SpecContext) {
		cluster.WaitAvailable(ctx, framework.Size{ControlPlane: 1, Workers: 2})
		Expect(box.Status(ctx)).To(And(HaveField("Claims", HaveLen(3)), HaveField("VMs", BeEmpty())))
		for _, machine := range cluster.Machines(ctx) {
			Expect(machine.Status.Addresses).To(ContainElements(HaveField("Type", clusterv1.MachineInternalIP), HaveField("Type", clusterv1.MachineHostName)))
			node := box.MetalOf(ctx, &machine)
			earlier := before.Nodes[slices.IndexFunc(before.Nodes, func(n sandbox.MetalNode) bool { return n.Xname == node.Xname })]
			Expect(powerChanges(node)).To(Equal(append(powerChanges(earlier), openchami.PoweredOn)))
		}
		Expect(runOmnebula(ctx, box, "doctor", "--namespace", cluster.Namespace)).To(And(ContainSubstring("9 free, 0 needed"), ContainSubstring(" 0 failed")))
	})

	It("gives a node back when it is scaled down, and takes the same one again", func(ctx SpecContext) {
		leaving := workersOf(ctx, cluster)[0]
		box.Edit(ctx, leaving, func() { leaving.Annotations[clusterv1.DeleteMachineAnnotation] = "" })
		scaleTo(ctx, cluster, framework.Size{ControlPlane: 1, Workers: 1})
		released, status := box.MetalOf(ctx, leaving), box.Status(ctx)
		Expect(released).To(And(HaveField("Power", "off"), HaveField("BootOverride", "")))
		Expect(status.Claims).To(And(HaveLen(2), Not(ContainElement(HaveField("Host", released.Xname)))))
		Expect(status.BootEntries).NotTo(ContainElement(HaveField("Hosts", ContainElement(released.Xname))))

		scaleTo(ctx, cluster, framework.Size{ControlPlane: 1, Workers: 2})
		Expect(workersOf(ctx, cluster)).To(ContainElement(HaveField("Spec.ProviderID", ContainSubstring("/"+released.Xname+"/"))))
	})

	It("power-cycles a hung worker, and does not replace it", func(ctx SpecContext) {
		check := &clusterv1.MachineHealthCheck{ObjectMeta: cluster.Deployment().ObjectMeta}
		box.Edit(ctx, check, func() { check.Spec.Checks.UnhealthyNodeConditions[0].TimeoutSeconds = new(int32(1)) })
		hung := workersOf(ctx, cluster)[0]
		node := box.MetalOf(ctx, hung)
		cycled := append(powerChanges(node), openchami.Restarted)
		box.Inject(ctx, sandbox.HangNode{Node: node.Xname})
		DeferCleanup(box.ClearFaults)

		Eventually(ctx, box.MetalOf).WithArguments(hung).Should(WithTransform(powerChanges, Equal(cycled)))
		remediation := &infrav1.OpenCHAMIRemediation{}
		remediation.Namespace, remediation.Name = hung.Namespace, hung.Name
		Eventually(ctx, box.Exists).WithArguments(remediation).Should(BeFalse())
		cluster.WaitAvailable(ctx, framework.Size{ControlPlane: 1, Workers: 2})
		Expect(workersOf(ctx, cluster)).To(ContainElement(HaveField("UID", hung.UID)))
		Expect(powerChanges(box.MetalOf(ctx, hung))).To(Equal(cycled))
	})

	It("names a BMC that does not answer, and still leaves the site as it was", func(ctx SpecContext) {
		worker := workersOf(ctx, cluster)[0]
		xname := box.MetalOf(ctx, worker).Xname
		box.Inject(ctx, sandbox.UnreachableBMC{Node: xname})
		Expect(box.Client.Delete(ctx, cluster.Object())).To(Succeed())
		own := &infrav1.OpenCHAMIMachine{}
		own.Namespace, own.Name = worker.Namespace, worker.Spec.InfrastructureRef.Name
		Eventually(ctx, box.Condition(own, clusterv1.ReadyCondition)).Should(framework.BeBlockedBy(infrav1.PowerFailedReason, "BMC of "+xname))
		Expect(box.Credentials(ctx)).To(ContainElement(openchami.BMCPassword))
		box.ExpectNoCredentialShown(ctx)

		box.ClearFaults(ctx)
		Eventually(ctx, box.Exists).WithArguments(cluster.Object()).Should(BeFalse())
		expectSiteAs(ctx, before.Inventory)
	})
})

var _ = Describe("Bare metal through OpenCHAMI, flavor hybrid", Ordered, func() {
	var (
		cluster *framework.Cluster
		before  openchami.Dump
		other   *framework.ManagementCluster
	)

	BeforeAll(func(ctx SpecContext) {
		before = box.Status(ctx).Inventory
		cluster = applyFlavor(ctx, "hybrid", framework.Size{ControlPlane: 1, Workers: 1})
		other = box.NewManagementCluster(ctx)
		other.Init(ctx)
	})

	It("joins bare-metal workers to a control plane on a VM", func(ctx SpecContext) {
		cluster.WaitAvailable(ctx, framework.Size{ControlPlane: 1, Workers: 1})
		scaleTo(ctx, cluster, framework.Size{ControlPlane: 1, Workers: 2})
		Expect(workersOf(ctx, cluster)).To(HaveEach(HaveField("Spec.ProviderID", HavePrefix("openchami://"))))
		Expect(box.Status(ctx)).To(And(HaveField("Claims", HaveLen(2)), HaveField("VMs", HaveLen(1))))
	})

	It("moves to another management cluster, which touches no node", func(ctx SpecContext) {
		awaitNodesJoined(ctx, box, cluster.Namespace)
		earlier := box.Status(ctx)
		Expect(runOmnebula(ctx, box, "pivot", "--namespace", cluster.Namespace, "--to", other.Kubeconfig(), "--yes",
			"--state-dir", GinkgoT().TempDir(), "--timeout", framework.Patience.String())).Error().NotTo(HaveOccurred())
		cluster = cluster.In(other.Sandbox)
		cluster.WaitAvailable(ctx, framework.Size{ControlPlane: 1, Workers: 2})
		awaitNodesJoined(ctx, other.Sandbox, cluster.Namespace)
		Expect(box.Objects(ctx, cluster.Namespace)).To(BeEmpty())
		Expect(box.Status(ctx)).To(And(HaveField("Nodes", earlier.Nodes), HaveField("Inventory", earlier.Inventory)))
	})

	It("is scaled down and deleted from there, and leaves the site as it was", func(ctx SpecContext) {
		scaleTo(ctx, cluster, framework.Size{ControlPlane: 1, Workers: 1})
		Expect(box.Status(ctx).Claims).To(HaveLen(1))
		Expect(runOmnebula(ctx, other.Sandbox, "delete", "cluster", cluster.Name, "--namespace", cluster.Namespace, "--yes",
			"--state-dir", GinkgoT().TempDir(), "--timeout", framework.Patience.String())).Error().NotTo(HaveOccurred())
		expectSiteAs(ctx, before)
	})
})

func applyFlavor(ctx context.Context, flavor string, size framework.Size) *framework.Cluster {
	GinkgoHelper()
	cluster := box.Cluster(box.NewNamespace(ctx, flavor), flavor)
	cluster.RenderFlavor(ctx, flavor, size)
	DeferCleanup(box.Delete, cluster.Manifest)
	cluster.Apply(ctx)
	return cluster
}

func scaleTo(ctx context.Context, cluster *framework.Cluster, size framework.Size) {
	GinkgoHelper()
	Expect(cluster.Scale(ctx, size)).To(Succeed())
	cluster.WaitAvailable(ctx, size)
}

func workersOf(ctx context.Context, cluster *framework.Cluster) (workers []*clusterv1.Machine) {
	for _, machine := range cluster.Machines(ctx) {
		if !util.IsControlPlaneMachine(&machine) {
			workers = append(workers, &machine)
		}
	}
	return workers
}

// awaitNodesJoined waits for what follows a Node's arrival, such as the switch to booting from disk.
func awaitNodesJoined(ctx context.Context, management *framework.Sandbox, namespace string) {
	GinkgoHelper()
	Eventually(ctx, func() ([]infrav1.OpenCHAMIMachine, error) {
		var list infrav1.OpenCHAMIMachineList
		err := management.Client.List(ctx, &list, client.InNamespace(namespace))
		return list.Items, err
	}).Should(HaveEach(And(
		HaveField("Spec.Allocation.Stage", infrav1.StageJoined),
		HaveField("Status.Conditions", ContainElement(HaveField("Reason", infrav1.NodeJoinedReason))),
	)))
}

func powerChanges(node sandbox.MetalNode) (kinds []openchami.EventKind) {
	for _, event := range node.Events {
		if slices.Contains([]openchami.EventKind{openchami.PoweredOn, openchami.PoweredOff, openchami.Restarted}, event.Kind) {
			kinds = append(kinds, event.Kind)
		}
	}
	return kinds
}

func expectSiteAs(ctx context.Context, before openchami.Dump) {
	GinkgoHelper()
	status := box.Status(ctx)
	Expect(status.Inventory).To(BeComparableTo(before))
	Expect(status.Nodes).To(HaveEach(And(HaveField("Power", "off"), HaveField("BootOverride", ""))))
	box.ExpectNothingLeft(ctx)
}

func runOmnebula(ctx context.Context, management *framework.Sandbox, args ...string) (string, error) {
	GinkgoHelper()
	program, err := programs.Find(programs.Omnebula)
	Expect(err).NotTo(HaveOccurred())
	return framework.Command{Program: program, Environ: management.Env.Environ(), Args: args}.Run(ctx)
}
