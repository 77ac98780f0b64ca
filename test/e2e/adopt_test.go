package e2e_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/siderolabs/omni/client/pkg/omni/resources"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/template/operations"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	omniclient "github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

const handMadeTemplate = `kind: Cluster
name: legacy
kubernetes: {version: %s}
talos: {version: %s}
patches:
  - {name: Site Label, inline: {machine: {nodeLabels: {site: eu}}}}
  - {name: pull, inline: {machine: {registries: {config: {r.example.com: {auth: {username: u, password: p}}}}}}}
  - {name: ca, inline: {apiVersion: v1alpha1, kind: TrustedRootsConfig, name: site-ca, certificates: %q}}
---
kind: ControlPlane
machines: [%s]
---
kind: Workers
machines: [%[5]s]
---
kind: Machine
name: %[5]s
locked: true
labels: {rack: a}
`

var _ = Describe("Adoption", Ordered, func() {
	size := framework.Size{ControlPlane: 1, Workers: 1}
	var (
		omniName    string
		heir, stale *framework.Cluster
		before      framework.Snapshot
	)
	adopted := func(cluster *framework.Cluster) func(context.Context) (metav1.Condition, error) {
		return box.Condition(cluster.ControlPlane(), controlplanev1.AdoptedCondition)
	}

	// expectOnlyMarksChanged waits until core has made the Machines its own, by when it would have replaced any.
	expectOnlyMarksChanged := func(ctx SpecContext, cluster *framework.Cluster) {
		GinkgoHelper()
		Eventually(ctx, adopted(cluster)).Should(framework.BeTrueCondition())
		Eventually(ctx, box.Condition(cluster.ControlPlane(), controlplanev1.SyncedCondition)).Should(framework.BeTrueCondition())
		Eventually(ctx, box.Condition(cluster.Object(), clusterv1.ClusterAvailableCondition)).Should(framework.BeTrueCondition())
		for _, object := range cluster.Manifest.OfKind("Machine") {
			machine := &clusterv1.Machine{}
			machine.Namespace, machine.Name = cluster.Namespace, object.GetName()
			for _, condition := range []string{clusterv1.MachineAvailableCondition, clusterv1.MachineUpToDateCondition} {
				Eventually(ctx, box.Condition(machine, condition)).Should(framework.BeTrueCondition(), machine.Name)
			}
		}
		Expect(cluster.Machines(ctx)).To(And(HaveLen(size.Total()), HaveEach(HaveField("OwnerReferences", HaveLen(1)))))
		after := box.Snapshot(ctx)
		Expect(after.Rest).To(BeComparableTo(before.Rest))
		for name, mark := range before.Marks {
			Expect(after.Marks[name]).NotTo(Equal(mark), "the mark of %s", name)
		}
	}

	It("reads an orphaned cluster with its VMs, and writes nothing", func(ctx SpecContext) {
		cluster := box.NewCluster(ctx, "prod", size)
		cluster.Manifest.EditControlPlane(func(spec *controlplanev1.OmniControlPlaneSpec) {
			spec.DeletePolicy.Orphan = true
			spec.Patches = []bootstrapv1.Patch{inlinePatch("site", `{"machine": {"nodeLabels": {"site": "eu"}}}`)}
		})
		cluster.Apply(ctx)
		cluster.WaitAvailable(ctx, size)
		omniName, before = cluster.OmniName(), box.Snapshot(ctx)
		cluster.Delete(ctx)

		heir, stale = box.Cluster(box.NewNamespace(ctx, "heir"), "prod"), box.Cluster(box.NewNamespace(ctx, "stale"), "prod")
		heir.Adopt(ctx, omniName, "--opennebula")
		stale.Adopt(ctx, omniName, "--opennebula")
		Expect(box.Snapshot(ctx)).To(BeComparableTo(before))
	})

	It("does nothing while a Machine is missing", func(ctx SpecContext) {
		Expect(box.Apply(ctx, slices.DeleteFunc(slices.Clone(heir.Manifest), func(object unstructured.Unstructured) bool {
			return object.GetKind() == "Machine" && strings.Contains(object.GetName(), "-md-0-")
		}))).To(Succeed())
		heir.SetPaused(ctx, false)
		Eventually(ctx, adopted(heir)).Should(framework.BeBlockedBy(shared.AdoptionPendingReason, "waiting for Machine prod-md-0-"))
		Consistently(ctx, heir.Machines).WithTimeout(framework.Window / 3).Should(HaveLen(1))
		Expect(box.Snapshot(ctx)).To(BeComparableTo(before))
	})

	It("changes only marks once all is applied", func(ctx SpecContext) {
		Expect(box.Apply(ctx, heir.Manifest.OfKind("Machine"))).To(Succeed())
		expectOnlyMarksChanged(ctx, heir)
	})

	DescribeTable("is refused to a stale manifest, whose deletion removes nothing", func(ctx SpecContext, deleteFirst func(SpecContext)) {
		before = box.Snapshot(ctx)
		stale.Apply(ctx)
		stale.SetPaused(ctx, false)
		Eventually(ctx, adopted(stale)).Should(framework.BeBlockedBy(shared.AdoptionRefusedReason, "taken over by someone else"))
		deleteFirst(ctx)
		Expect(box.Delete(ctx, stale.Manifest)).To(Succeed())
		Expect(box.Snapshot(ctx)).To(BeComparableTo(before))
	},
		Entry("all at once", func(SpecContext) {}),
		Entry("by its Cluster, which outlasts the Machines", func(ctx SpecContext) {
			stale.Delete(ctx)
			Expect(stale.Machines(ctx)).To(BeEmpty())
		}),
	)

	It("lets a manifest go that is deleted before it is unpaused", func(ctx SpecContext) {
		stale.Apply(ctx)
		for _, object := range []framework.Conditioned{stale.Object(), stale.Deployment()} {
			Eventually(ctx, box.Condition(object, clusterv1.PausedCondition)).Should(framework.BeTrueCondition())
		}
		Expect(box.Kubectl(ctx, stale.Manifest.YAML(), "delete", "--filename=-", "--wait=false")).Error().NotTo(HaveOccurred())
		stale.SetPaused(ctx, false)
		Expect(box.Delete(ctx, stale.Manifest)).To(Succeed())
		Expect(box.Snapshot(ctx)).To(BeComparableTo(before))
	})

	It("lets a manifest go whose Secrets were never made", func(ctx SpecContext) {
		Expect(box.Apply(ctx, slices.DeleteFunc(slices.Clone(stale.Manifest), func(object unstructured.Unstructured) bool {
			return object.GetKind() == "Secret"
		}))).To(Succeed())
		stale.SetPaused(ctx, false)
		Eventually(ctx, stale.Machines).Should(HaveEach(HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("prod-opennebula"))))))
		Expect(box.Delete(ctx, stale.Manifest)).To(Succeed())
		Expect(box.Snapshot(ctx)).To(BeComparableTo(before))
	})

	It("records on a deleted Machine that it has left, for a VM that has no mark yet", func(ctx SpecContext) {
		machines := heir.Machines(ctx)
		worker := &machines[slices.IndexFunc(machines, func(m clusterv1.Machine) bool { return strings.Contains(m.Name, "-md-0-") })]
		id := worker.Annotations[controlplanev1.MemberHook]
		box.Edit(ctx, worker, func() { controllerutil.AddFinalizer(worker, "example.com/hold") })
		Expect(box.Client.Delete(ctx, worker)).To(Succeed())
		Eventually(ctx, heir.Machines).Should(ContainElement(HaveField("Annotations", HaveKeyWithValue(controlplanev1.LeftAnnotation, id))))
		box.Edit(ctx, worker, func() { controllerutil.RemoveFinalizer(worker, "example.com/hold") })
		Eventually(ctx, heir.Machines).ShouldNot(ContainElement(HaveField("Name", worker.Name)))
	})

	It("leaves a cluster that scales, and that is deleted with its VMs", func(ctx SpecContext) {
		Eventually(ctx, heir.Scale).WithArguments(framework.Size{ControlPlane: 1, Workers: 2}).Should(Succeed())
		Eventually(ctx, heir.Machines).Should(And(HaveLen(3), HaveEach(HaveField("Status.NodeRef.Name", Not(BeEmpty())))))
		Expect(box.Status(ctx).OmniMachines).To(And(HaveLen(3), HaveEach(HaveField("Cluster", omniName))))
		heir.Delete(ctx)
		box.ExpectNothingLeft(ctx)
		// A connection that stayed would go on calling, and be counted by other specs.
		Expect(box.Delete(ctx, heir.Manifest)).To(Succeed())
	})

	Context("of a cluster that Omni's own tools made of registered machines", func() {
		hosts := []sandbox.Host{{Name: "legacy-1"}, {Name: "legacy-2"}}
		var file string
		var omni *omniclient.Client
		printManifest := func(ctx SpecContext) *framework.Cluster {
			before = box.Snapshot(ctx)
			cluster := box.Cluster(box.NewNamespace(ctx, "legacy"), "legacy")
			cluster.Adopt(ctx, "--filename", file)
			DeferCleanup(box.Delete, cluster.Manifest)
			return cluster
		}

		BeforeAll(func(ctx SpecContext) {
			box.AddHosts(ctx, hosts...)
			DeferCleanup(func(ctx SpecContext) { box.RemoveHosts(ctx, hosts...) })
			ca, err := base64.StdEncoding.DecodeString(box.Env.Variables["OMNI_CA_BASE64"])
			Expect(err).NotTo(HaveOccurred())
			text := fmt.Sprintf(handMadeTemplate, box.Env.Variables["KUBERNETES_VERSION"], box.Env.Variables["TALOS_VERSION"], ca, hosts[0].ID(), hosts[1].ID())
			file = filepath.Join(GinkgoT().TempDir(), "template.yaml")
			Expect(os.WriteFile(file, []byte(text), 0o600)).To(Succeed())
			omni = box.DialOmni()
			DeferCleanup(omni.Close)
			Expect(operations.SyncTemplate(ctx, strings.NewReader(text), GinkgoWriter, omni.State, operations.SyncOptions{}, nil)).To(Succeed())
			Eventually(ctx, func() error {
				return operations.StatusCluster(ctx, "legacy", GinkgoWriter, omni.State, operations.StatusOptions{Quiet: true})
			}).Should(Succeed())
		})

		It("can be given up when only the nodes have their marks", func(ctx SpecContext) {
			cluster := printManifest(ctx)
			cluster.Manifest.EditControlPlane(func(spec *controlplanev1.OmniControlPlaneSpec) { spec.Suspend = true })
			cluster.Apply(ctx)
			cluster.SetPaused(ctx, false)
			Eventually(ctx, adopted(cluster)).Should(framework.BeBlockedBy(controlplanev1.SuspendedReason))

			By("marking the nodes, as a control plane would that then crashes")
			controlPlane := cluster.ControlPlane()
			Expect(box.Exists(ctx, controlPlane)).To(BeTrue())
			for _, member := range controlPlane.Spec.Adopt.Members {
				Expect(omni.State.UpdateWithConflicts(ctx, resource.NewMetadata(resources.DefaultNamespace, omnires.MachineSetNodeType, member.ID, resource.VersionUndefined), func(node resource.Resource) error {
					node.Metadata().Labels().Set(omnitemplate.OwnerLabel, ownership.Mark(controlPlane, controlPlane.Spec.OwnerID))
					node.Metadata().Annotations().Set(omnitemplate.MachineAnnotation, member.Machine)
					return nil
				})).Error().NotTo(HaveOccurred())
			}
			Eventually(ctx, cluster.Machines).Should(HaveEach(HaveField("Spec.ProviderID", Not(BeEmpty()))))

			// Core keeps the control plane for as long as there is a MachineDeployment.
			deployment := cluster.Manifest.OfKind("MachineDeployment")[0].DeepCopy()
			box.Edit(ctx, deployment, func() { controllerutil.AddFinalizer(deployment, "example.com/hold") })
			Expect(box.Client.Delete(ctx, cluster.Object())).To(Succeed())
			Eventually(ctx, adopted(cluster)).Should(framework.BeBlockedBy(clusterv1.DeletingReason))
			cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) { spec.Suspend = false })
			box.Edit(ctx, deployment, func() { controllerutil.RemoveFinalizer(deployment, "example.com/hold") })
			Eventually(ctx, box.Exists).WithArguments(cluster.Object()).Should(BeFalse())
			Expect(box.Snapshot(ctx).Rest).To(BeComparableTo(before.Rest))
		})

		It("takes it over", func(ctx SpecContext) {
			cluster := printManifest(ctx)
			cluster.Apply(ctx)
			cluster.SetPaused(ctx, false)
			expectOnlyMarksChanged(ctx, cluster)
			Expect(cluster.Nodes(ctx)).To(ConsistOf(HaveField("Spec.ProviderID", "omni://"+hosts[0].ID()), HaveField("Spec.ProviderID", "omni://"+hosts[1].ID())))

			cluster.Delete(ctx)
			Expect(box.Holdings(ctx)).To(And(HaveField("OmniClusters", BeEmpty()), HaveField("OmniLinks", HaveLen(len(hosts)))))
		})
	})
})
