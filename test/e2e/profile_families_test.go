package e2e_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("A profile's cluster of each family", func() {
	It("comes up on registered hosts, on bare metal and from clusterctl's flavor, and leaves nothing", func(ctx SpecContext) {
		const text = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: %[1]s}, spec: {topology: {
  classRef: {name: %[1]s}, version: v1.35.0, workers: {machineDeployments: [{name: pool, class: worker, replicas: 1, %s}]}}}}`
		size := framework.Size{ControlPlane: 1, Workers: 1}
		DeferCleanup(expectSiteAs, box.Status(ctx).Inventory)
		hosts := []sandbox.Host{sandbox.DefaultHosts("control-plane")[0], sandbox.DefaultHosts("worker")[0]}
		box.AddHosts(ctx, hosts...)
		DeferCleanup(box.RemoveHosts, hosts[0], hosts[1])
		namespace := box.NewProfileNamespace(ctx, "families", "registered", "openchami")
		registered, metal, generated := box.Cluster(namespace, "registered"), box.Cluster(namespace, "openchami"), box.Cluster(namespace, "generated")
		const xname = "x1001c0s3b0n0"
		for family, inputs := range map[string]string{"registered": "", "openchami": "variables: {overrides: [{name: xnames, value: [" + xname + "]}]}"} {
			Expect(box.Kubectl(ctx, "---\n"+fmt.Sprintf(text, family, inputs), "apply", "--namespace", namespace, "--filename=-")).Error().NotTo(HaveOccurred())
		}

		By("taking the class from the release only while the namespace has none")
		generated.RenderFlavor(ctx, "topology", size)
		Expect(generated.Manifest.OfKind(clusterv1.ClusterClassKind)).To(HaveLen(1))
		Expect(box.Kubectl(ctx, generated.Manifest.YAML(), "apply", "--dry-run=server", "--filename=-")).Error().NotTo(HaveOccurred())
		box.InstallProfiles(ctx, namespace, framework.ShippedProfile("general"))
		generated.RenderFlavor(ctx, "topology", size)
		Expect(generated.Manifest.OfKind(clusterv1.ClusterClassKind)).To(BeEmpty())
		generated.Apply(ctx)

		metal.WaitAvailable(ctx, size)
		Expect(box.MetalOf(ctx, workersOf(ctx, metal)[0])).To(HaveField("Xname", xname))
		generated.WaitAvailable(ctx, size)
		Eventually(ctx, registered.NodeNames).Should(HaveLen(2))
		Eventually(ctx, box.Condition(registered.Object(), clusterv1.ClusterAvailableCondition)).Should(framework.BeTrueCondition())
		Expect(registered.InOmni(ctx).EtcdMembers).To(ConsistOf(hosts[0].ID()))
		metal.WaitSettled(ctx)

		Expect(box.Kubectl(ctx, "", "delete", "clusters", "--all", "--namespace", namespace, "--timeout="+framework.Patience.String())).Error().NotTo(HaveOccurred())
		expectOnlyTheProfilesIn(ctx, namespace)
		Expect(box.Status(ctx)).To(And(HaveField("Claims", BeEmpty()), HaveField("VMs", BeEmpty()), HaveField("OmniClusters", BeEmpty())))
	})
})
