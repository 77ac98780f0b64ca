package e2e_test

import (
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("An upgrade", Ordered, func() {
	const oldKubernetes, newKubernetes, newTalos = "v1.34.3", "v1.35.0", "v1.13.2"
	var (
		// Four of the workers follow the cluster, and one is in a pool with a version.
		size    = framework.Size{ControlPlane: 3, Workers: 5}
		cluster *framework.Cluster
		pool    *clusterv1.MachineDeployment
		before  []int
		dead    sandbox.VM
	)

	versions := func(ctx SpecContext) AsyncAssertion {
		return Eventually(ctx, box.Condition(cluster.ControlPlane(), controlplanev1.VersionsUpToDateCondition))
	}
	status := func(ctx SpecContext) AsyncAssertion {
		return Eventually(ctx, func() controlplanev1.OmniControlPlaneStatus {
			controlPlane := cluster.ControlPlane()
			box.Exists(ctx, controlPlane)
			return controlPlane.Status
		})
	}
	firstOf := func(ctx SpecContext, deployment *clusterv1.MachineDeployment) *clusterv1.Machine {
		machines := cluster.Machines(ctx)
		return &machines[slices.IndexFunc(machines, func(m clusterv1.Machine) bool {
			return m.Labels[clusterv1.MachineDeploymentNameLabel] == deployment.Name
		})]
	}
	history := func(ctx SpecContext, kinds ...string) (events []string) {
		for _, event := range cluster.InOmni(ctx).Upgrades {
			if slices.Contains(kinds, event.Kind) {
				events = append(events, event.Kind+" "+event.Version)
			}
		}
		return events
	}
	kubelet := func(version string) OmegaMatcher { return HaveField("Status.NodeInfo.KubeletVersion", version) }
	patched := HaveField("Labels", HaveKey("patched"))

	BeforeAll(func(ctx SpecContext) {
		cluster = box.NewCluster(ctx, "upgrade", framework.Size{ControlPlane: 3, Workers: 4}, "KUBERNETES_VERSION="+oldKubernetes, "TALOS_VERSION=v1.12.6")
		pool = &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "versioned"}}
		versioned := cluster.Manifest.OfKind("MachineDeployment")[0].DeepCopy()
		versioned.SetName(pool.Name)
		for _, path := range [][]string{{"spec", "selector", "matchLabels"}, {"spec", "template", "metadata", "labels"}} {
			Expect(unstructured.SetNestedStringMap(versioned.Object, map[string]string{clusterv1.MachineDeploymentNameLabel: pool.Name}, path...)).To(Succeed())
		}
		Expect(unstructured.SetNestedField(versioned.Object, int64(1), "spec", "replicas")).To(Succeed())
		Expect(unstructured.SetNestedField(versioned.Object, oldKubernetes, "spec", "template", "spec", "version")).To(Succeed())
		cluster.Apply(ctx)
		Expect(box.Apply(ctx, framework.Manifest{*versioned})).To(Succeed())
		cluster.WaitAvailable(ctx, size)
		before = box.Holdings(ctx).VMs

		check := &clusterv1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "workers"}}
		check.Spec.ClusterName, check.Spec.Selector.MatchLabels = cluster.Name, map[string]string{clusterv1.MachineDeploymentNameLabel: cluster.Deployment().Name}
		check.Spec.Checks.UnhealthyNodeConditions = []clusterv1.UnhealthyNodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: new(int32(1))},
		}
		Expect(box.Client.Create(ctx, check)).To(Succeed())
	})

	It("takes Talos first, reports its progress, and outlives the controller and a worker", func(ctx SpecContext) {
		box.Inject(ctx, sandbox.HoldUpgrades{AfterSteps: 4})
		cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) {
			spec.Version, spec.Talos.Version = newKubernetes, newTalos
		})
		status(ctx).Should(And(
			HaveField("Upgrade", And(HaveField("Component", "Talos"), HaveField("Machines", HaveValue(BeEquivalentTo(8))))),
			HaveField("TalosVersions", Equal([]clusterv1.StatusVersion{{Version: "v1.12.6", Replicas: 4}, {Version: newTalos, Replicas: 4}})),
		))

		By("killing the controller, and going on until one API server is upgraded")
		box.Inject(ctx, sandbox.KillProvider{Provider: "control-plane"})
		box.Inject(ctx, sandbox.HoldUpgrades{AfterSteps: 5})
		status(ctx).Should(And(
			HaveField("Upgrade", And(HaveField("Component", "Kubernetes"), HaveField("Step", ContainSubstring("kube-apiserver")))),
			HaveField("Versions", Equal([]clusterv1.StatusVersion{{Version: oldKubernetes, Replicas: 3}})),
		))
		Expect(history(ctx, omni.Rebooted)).To(HaveLen(size.Total()))

		By("powering a worker off, whose replacement must wait for the API servers")
		box.Inject(ctx, sandbox.KillProvider{Provider: "control-plane"})
		victim := firstOf(ctx, cluster.Deployment())
		dead = box.VMOf(ctx, victim)
		box.Inject(ctx, sandbox.DisconnectAfter{Delay: 1})
		box.Inject(ctx, sandbox.ChangeVM{VM: strconv.Itoa(dead.ID), Action: sandbox.PowerOffVM})
		Eventually(ctx, box.Exists).WithArguments(victim).Should(BeFalse())
		Eventually(ctx, box.Condition(cluster.ControlPlane(), controlplanev1.MachinesJoinedCondition)).
			Should(HaveField("Message", ContainSubstring("waiting for the API servers")))

		box.ClearFaults(ctx)
		cluster.WaitJoined(ctx, size)
		versions(ctx).Should(framework.BeBlockedBy(controlplanev1.PoolsBehindReason, pool.Name))
		Expect(history(ctx, omni.TalosChanged, omni.KubernetesChanged, omni.PreChecked, omni.ManifestsSynced)).To(Equal([]string{
			"talos 1.13.2", "manifests 1.34.3", "pre-checks 1.35.0", "kubernetes 1.35.0", "manifests 1.35.0",
		}))
	})

	It("has replaced no VM but the dead one, whose successor Omni upgraded from the old image", func(ctx SpecContext) {
		survivors := slices.DeleteFunc(slices.Clone(before), func(id int) bool { return id == dead.ID })
		Expect(box.Holdings(ctx).VMs).To(And(ContainElements(survivors), HaveLen(size.Total())))
		Expect(cluster.Nodes(ctx)).To(HaveEach(HaveField("Status.NodeInfo.OSImage", ContainSubstring(newTalos))))
		Expect(history(ctx, omni.Rebooted)).To(HaveLen(size.Total()))
	})

	It("leaves the versioned pool behind, without patches", func(ctx SpecContext) {
		cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) {
			spec.Patches = append(spec.Patches, inlinePatch("label", `{"machine": {"nodeLabels": {"patched": "yes"}}}`))
		})
		behind := And(HaveField("Name", firstOf(ctx, pool).Status.NodeRef.Name), kubelet(oldKubernetes), Not(patched))
		want := append(slices.Repeat([]OmegaMatcher{And(kubelet(newKubernetes), patched)}, size.Total()-1), behind)
		Eventually(ctx, cluster.Nodes).Should(ConsistOf(want))
	})

	It("ends once that pool is moved, with every Machine up to date and taking patches", func(ctx SpecContext) {
		old := firstOf(ctx, pool)
		box.Edit(ctx, pool, func() { pool.Spec.Template.Spec.Version = newKubernetes })
		Eventually(ctx, box.Exists).WithArguments(old).Should(BeFalse())
		cluster.WaitAvailable(ctx, size)
		versions(ctx).Should(framework.BeTrueCondition())
		status(ctx).Should(And(HaveField("Upgrade", BeZero()), HaveField("Versions", Equal([]clusterv1.StatusVersion{{Version: newKubernetes, Replicas: 3}}))))
		Eventually(ctx, cluster.Machines).Should(HaveEach(HaveField("Spec.Version", newKubernetes)))
		for _, machine := range cluster.Machines(ctx) {
			Eventually(ctx, box.Condition(&machine, clusterv1.MachineUpToDateCondition)).Should(framework.BeTrueCondition(), machine.Name)
		}

		cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) {
			spec.Patches = append(spec.Patches, inlinePatch("again", `{"machine": {"nodeLabels": {"again": "yes"}}}`))
		})
		Eventually(ctx, cluster.Nodes).Should(HaveEach(And(kubelet(newKubernetes), patched, HaveField("Labels", HaveKey("again")))))
		cluster.Delete(ctx)
		box.ExpectNothingLeft(ctx)
	})
})
