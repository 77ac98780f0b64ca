package e2e_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

// generalCluster is a Cluster as a user of Git writes it.
const generalCluster = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: web}
spec:
  topology:
    classRef: {name: general}
    version: v1.34.3
    variables:
      - {name: flavour, value: standalone}
      - {name: publicNetwork, value: public}
      - {name: privateNetwork, value: private}
    controlPlane: {replicas: 1}
    workers:
      machineDeployments:
        - {name: light, class: small, replicas: 1}
        - {name: heavy, class: medium, replicas: 1}
`

var _ = Describe("A profile's cluster, from plain YAML", Ordered, func() {
	const controlPlane = ""
	var (
		cluster *framework.Cluster
		general *profile.Profile
		size    = framework.Size{ControlPlane: 1, Workers: 2}
	)
	apply := func(ctx context.Context, oldNew ...string) error {
		_, err := box.Kubectl(ctx, strings.NewReplacer(oldNew...).Replace(generalCluster), "apply", "--namespace", cluster.Namespace, "--filename=-")
		return err
	}
	// machines has "name memory" for the Machines of each node group.
	machines := func(ctx context.Context) map[string][]string {
		byGroup := map[string][]string{}
		for _, machine := range cluster.Machines(ctx) {
			vm := &infrav1.OpenNebulaMachine{}
			vm.Namespace, vm.Name = machine.Namespace, machine.Spec.InfrastructureRef.Name
			box.Exists(ctx, vm)
			group := machine.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
			byGroup[group] = append(byGroup[group], fmt.Sprint(machine.Name, " ", vm.Spec.Memory))
		}
		return byGroup
	}
	oneWith := func(memory string) OmegaMatcher { return ConsistOf(HaveSuffix(" " + memory)) }

	BeforeAll(func(ctx SpecContext) {
		cluster, general = box.Cluster(box.NewProfileNamespace(ctx, "profile", "general"), "web"), framework.ShippedProfile("general")
	})

	It("is refused by the API server, by name, where it breaks the profile", func(ctx SpecContext) {
		dryRun := func(ctx context.Context, old, replacement string) error {
			_, err := box.Kubectl(ctx, strings.Replace(generalCluster, old, replacement, 1), "create", "--dry-run=server", "--namespace", cluster.Namespace, "--filename=-")
			return err
		}
		memory := func(value string) string { return ", variables: {overrides: [{name: memory, value: " + value + "}]}}" }
		for _, c := range []struct{ old, replacement, message string }{
			{"v1.34.3", "v1.34.4", "does not support Kubernetes v1.34.4; valid: v1.34.3, v1.35.0"},
			{"value: standalone", "value: stand-alone", `supported values: "standalone", "ha"`},
			{"value: standalone", "value: ha", "the flavour ha fixes count at 3"},
			{"class: small", "class: smal", "no node-group flavour smal; valid: small, medium, large"},
			{"      - {name: publicNetwork, value: public}\n", "", `required variable "publicNetwork" must be set`},
			{"small, replicas: 1}", "small" + memory("1Gi"), "memory must be at least 2Gi"},
			{"small, replicas: 1}", "small" + memory("8192"), "the flavour small fixes memory and does not let the node group light override it"},
			{"{replicas: 1}", "{replicas: 1" + memory("8Gi"), "the flavour standalone fixes memory and does not let the control plane override it"},
			{"name: flavour, value: standalone", "name: memory, value: 8Gi", "memory is not an input for the cluster"},
		} {
			Eventually(ctx, dryRun).WithArguments(c.old, c.replacement).Should(MatchError(ContainSubstring(c.message)))
		}
	})

	It("comes up behind its router, and is then left alone", func(ctx SpecContext) {
		Expect(apply(ctx)).To(Succeed())
		cluster.WaitAvailable(ctx, size)
		Expect(machines(ctx)).To(And(HaveKeyWithValue(controlPlane, oneWith("4Gi")), HaveKeyWithValue("light", oneWith("4Gi")), HaveKeyWithValue("heavy", oneWith("8Gi"))))
		Expect(box.Holdings(ctx).Routers).To(HaveLen(1))
		// Core looks at a health check at most every 15 s, which is longer than WaitSettled listens.
		Eventually(ctx, func() ([]clusterv1.MachineHealthCheck, error) {
			checks := &clusterv1.MachineHealthCheckList{}
			err := box.Client.List(ctx, checks, client.InNamespace(cluster.Namespace))
			return checks.Items, err
		}).Should(And(HaveLen(3), HaveEach(HaveField("Status.CurrentHealthy", HaveValue(BeEquivalentTo(1))))))
		Expect(apply(ctx, "value: private", "value: public")).To(MatchError(ContainSubstring("privateNetwork cannot be changed")))

		versions, calls := cluster.WaitSettled(ctx), box.CountCalls(ctx)
		By("having core apply the topology again")
		object := cluster.Object()
		box.Edit(ctx, object, func() { object.Annotations["example.com/touched"] = "" })
		box.InstallProfiles(ctx, cluster.Namespace, general)
		versions["Cluster/web"] = object.ResourceVersion
		Consistently(ctx, box.ResourceVersions).WithArguments(cluster.Namespace).Should(BeComparableTo(versions))
		Expect(calls.Writes(ctx)).To(BeEmpty())
	})

	It("rolls only the groups of an edited flavour", func(ctx SpecContext) {
		before := machines(ctx)
		general.NodeGroups.Flavours[1].Defaults["memory"] = profile.Text("12Gi")
		general.NodeGroups.Flavours[0].Defaults["memory"] = profile.Text("4096")
		general.NodeGroups.Flavours[2].Defaults["vcpu"] = profile.Text("16")
		general.ControlPlane.Flavours[1].Defaults["memory"] = profile.Text("6Gi")
		box.InstallProfiles(ctx, cluster.Namespace, general)
		Eventually(ctx, machines).Should(HaveKeyWithValue("heavy", oneWith("12Gi")))
		cluster.WaitAvailable(ctx, size)
		Expect(machines(ctx)).To(And(HaveKeyWithValue("light", before["light"]), HaveKeyWithValue(controlPlane, before[controlPlane])))
	})

	It("changes its control plane's flavour after its version has left the profile", func(ctx SpecContext) {
		before := machines(ctx)
		general.KubernetesVersions = []string{"v1.35.0"}
		box.InstallProfiles(ctx, cluster.Namespace, general)
		By("waiting until a new cluster is refused that version; its flavour keeps it from being made before")
		Eventually(ctx, apply).WithArguments("name: web", "name: other", "class: small", "class: none").Should(MatchError(ContainSubstring("valid: v1.35.0")))

		Expect(apply(ctx, "value: standalone", "value: ha", "{replicas: 1}", "{replicas: 3}")).To(Succeed())
		size.ControlPlane = 3
		Eventually(ctx, machines).Should(HaveKeyWithValue(controlPlane, And(HaveLen(3), HaveEach(HaveSuffix(" 6Gi")))))
		cluster.WaitAvailable(ctx, size)
		Expect(machines(ctx)).To(And(HaveKeyWithValue("light", before["light"]), HaveKeyWithValue("heavy", before["heavy"])))
	})

	It("moves with that version, and leaves nothing when it is deleted", func(ctx SpecContext) {
		other := box.NewManagementCluster(ctx)
		other.Init(ctx)
		holdings := box.Holdings(ctx)
		Expect(box.Clusterctl(ctx, nil, "move", "--namespace", cluster.Namespace, "--to-kubeconfig", other.Kubeconfig())).Error().NotTo(HaveOccurred())
		cluster.In(other.Sandbox).WaitAvailable(ctx, size)
		Expect(runOmnebula(ctx, other.Sandbox, "pivot", "--namespace", cluster.Namespace, "--to", box.Kubeconfig(), "--yes", "--state-dir", GinkgoT().TempDir())).
			Error().NotTo(HaveOccurred())
		cluster.WaitAvailable(ctx, size)
		Eventually(ctx, box.Condition(cluster.Object(), clusterv1.ClusterTopologyReconciledCondition)).Should(framework.BeTrueCondition())
		Expect(box.Holdings(ctx)).To(Equal(holdings))

		cluster.Delete(ctx)
		box.ExpectNothingLeft(ctx)
		expectOnlyTheProfilesIn(ctx, cluster.Namespace)
	})
})

// expectOnlyTheProfilesIn waits until a namespace is back to its classes, their templates, and the connections.
func expectOnlyTheProfilesIn(ctx context.Context, namespace string) {
	GinkgoHelper()
	Eventually(ctx, func() (left []string) {
		for _, object := range box.Objects(ctx, namespace) {
			name := object.GetKind() + "/" + object.GetName()
			if object.GetLabels()[profile.Label] == "" && !strings.Contains(name, "Connection/") && !strings.HasSuffix(name, "-credentials") && !strings.HasSuffix(name, "-bmc") {
				left = append(left, name)
			}
		}
		return left
	}).Should(BeEmpty())
}
