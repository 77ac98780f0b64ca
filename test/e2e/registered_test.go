package e2e_test

import (
	"context"
	"encoding/base64"
	"fmt"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	omniclient "github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("Registered machines", Ordered, func() {
	const joined, waiting = infrav1.HostJoinedReason, infrav1.NoFreeHostReason
	var (
		cluster *framework.Cluster
		hosts   []sandbox.Host
	)
	addHosts := func(ctx context.Context, role string, numbers ...int) (ids []string) {
		GinkgoHelper()
		for _, number := range numbers {
			host := sandbox.Host{Name: fmt.Sprintf("%s-%d", role, number), Labels: map[string]string{sandbox.RoleLabel: role}}
			box.AddHosts(ctx, host)
			hosts, ids = append(hosts, host), append(ids, host.ID())
		}
		return ids
	}
	create := func(ctx context.Context, name, flavor string, size framework.Size) {
		GinkgoHelper()
		cluster = box.Cluster(box.NewNamespace(ctx, name), name)
		cluster.RenderFlavor(ctx, flavor, size)
		cluster.Apply(ctx)
	}
	kubectl := func(ctx context.Context, args ...string) {
		GinkgoHelper()
		Expect(box.Kubectl(ctx, "", append(args, "--namespace", cluster.Namespace)...)).Error().NotTo(HaveOccurred())
	}
	scale := func(ctx context.Context, deployment string, replicas int) {
		GinkgoHelper()
		kubectl(ctx, "scale", "machinedeployment", deployment, fmt.Sprint("--replicas=", replicas))
	}
	// awaitPool waits until a deployment's OmniMachines have exactly these reasons, and returns their hosts.
	awaitPool := func(ctx context.Context, deployment string, reasons ...string) (ids []string) {
		GinkgoHelper()
		Eventually(ctx, func() (found []string) {
			ids = nil
			for _, m := range cluster.OmniMachines(ctx, map[string]string{clusterv1.MachineDeploymentNameLabel: deployment}) {
				if found = append(found, conditions.GetReason(&m, clusterv1.ReadyCondition)); m.Spec.ReservedID != "" {
					ids = append(ids, m.Spec.ReservedID)
				}
			}
			return found
		}).Should(ConsistOf(reasons))
		return ids
	}
	awaitNodes := func(ctx context.Context, count int) {
		GinkgoHelper()
		Eventually(ctx, cluster.Machines).Should(WithTransform(providerIDsWithNodes, And(HaveLen(count), HaveEach(HavePrefix("omni://")))))
	}
	deleteCluster := func(ctx context.Context) {
		GinkgoHelper()
		cluster.Delete(ctx)
		Expect(box.Delete(ctx, cluster.Manifest)).To(Succeed())
		status := box.Status(ctx)
		Expect(status.Claims).To(BeEmpty())
		Expect(status.OmniMachines).To(And(HaveLen(len(hosts)), HaveEach(And(HaveField("Cluster", ""), HaveField("Stage", omni.StageMaintenance)))))
	}
	AfterAll(func(ctx SpecContext) {
		Expect(box.Delete(ctx, cluster.Manifest)).To(Succeed())
		box.RemoveHosts(ctx, hosts...)
		box.ExpectNothingLeft(ctx)
	})

	It("waits for given IDs to register, and then runs with no workers", func(ctx SpecContext) {
		create(ctx, "metal", "omni", framework.Size{ControlPlane: 1})
		Eventually(ctx, cluster.OmniMachines).WithArguments(map[string]string{}).Should(ConsistOf(
			HaveField("Status.Conditions", ContainElement(framework.BeBlockedBy(waiting, "is not registered in Omni")))))
		ids := addHosts(ctx, sandbox.ControlPlaneRole, 1)
		Eventually(ctx, box.Condition(cluster.Object(), clusterv1.ClusterAvailableCondition)).Should(framework.BeTrueCondition())
		Expect(cluster.InOmni(ctx).EtcdMembers).To(Equal(ids))
	})

	It("gives each listed host its own disk and patch before it joins", func(ctx SpecContext) {
		ids := addHosts(ctx, sandbox.WorkerRole, 1, 2, 3)
		kubectl(ctx, "apply", "--filename=../../docs/examples/registered-hosts.yaml")
		scale(ctx, "metal-md-0", 2)
		Expect(awaitPool(ctx, "metal-md-0", joined, joined)).To(ConsistOf(ids[:2]))
		awaitNodes(ctx, 3)
		Expect(firstPatchesOf(ctx, ids[0])).To(And(ContainSubstring("/dev/nvme0n1"), ContainSubstring("rack-a"), Not(MatchRegexp("sdb|rack-b"))))
		Expect(firstPatchesOf(ctx, ids[1])).To(And(ContainSubstring("/dev/sdb"), ContainSubstring("rack-b"), Not(MatchRegexp("nvme|rack-a"))))
	})

	It("leaves the hosts of a deleted cluster wiped, registered and free", func(ctx SpecContext) { deleteCluster(ctx) })

	It("gives three hosts of a class to three of five Machines that race for them", func(ctx SpecContext) {
		create(ctx, "pools", "omni-class", framework.Size{ControlPlane: 1, Workers: 5})
		ids := awaitPool(ctx, "pools-md-0", joined, joined, joined, waiting, waiting)
		Expect(ids).To(ConsistOf(hosts[1].ID(), hosts[2].ID(), hosts[3].ID()))
		awaitNodes(ctx, 4)
		Expect(box.Status(ctx).Claims).To(HaveLen(4))
	})

	It("moves a host from one worker pool to another", func(ctx SpecContext) {
		scale(ctx, "pools-md-0", 3)
		before := awaitPool(ctx, "pools-md-0", joined, joined, joined)
		kubectl(ctx, "apply", "--filename=../../docs/examples/registered-pool.yaml")
		awaitPool(ctx, "pools-batch", waiting)

		scale(ctx, "pools-md-0", 2)
		moved := awaitPool(ctx, "pools-batch", joined)
		Expect(append(awaitPool(ctx, "pools-md-0", joined, joined), moved...)).To(ConsistOf(before))
		awaitNodes(ctx, 4)
		Expect(box.Status(ctx).OmniMachines).To(ContainElement(And(HaveField("ID", moved[0]), HaveField("Set", HaveSuffix("pools-batch")))))
	})

	It("picks again when Omni gives reserved hosts away, and lets a Machine go that lost one", func(ctx SpecContext) {
		// The lock keeps the control plane from adding the hosts, and so holds the race open.
		box.Inject(ctx, sandbox.LockCluster{Cluster: cluster.OmniName()})
		Eventually(ctx, box.Condition(cluster.ControlPlane(), controlplanev1.SyncedCondition)).Should(framework.BeBlockedBy(controlplanev1.ClusterLockedReason))
		lost := addHosts(ctx, sandbox.WorkerRole, 4, 5)
		scale(ctx, "pools-batch", 3)
		for _, id := range lost {
			Eventually(ctx, cluster.Machines).Should(ContainElement(HaveField("Annotations", HaveKeyWithValue(controlplanev1.MemberHook, id))))
		}

		box.Inject(ctx, sandbox.TakeHosts{Class: sandbox.WorkerRole, Count: 2})
		awaitPool(ctx, "pools-batch", joined, waiting, waiting)
		scale(ctx, "pools-batch", 2)
		Eventually(ctx, cluster.Machines).Should(HaveLen(5))

		spare := addHosts(ctx, sandbox.WorkerRole, 6)
		box.Inject(ctx, sandbox.UnlockCluster{Cluster: cluster.OmniName()})
		Expect(awaitPool(ctx, "pools-batch", joined, joined)).To(ContainElements(spare))
		awaitNodes(ctx, 5)
		status := box.Status(ctx)
		for _, id := range lost {
			Expect(status.OmniMachines).To(ContainElement(And(HaveField("ID", id), HaveField("Cluster", "taken-worker"))))
			Expect(status.Claims).NotTo(ContainElement(HaveField("Host", id)))
		}
	})

	It("frees the hosts of both pools", func(ctx SpecContext) {
		Eventually(ctx, box.Status).Should(HaveField("OmniClusters", HaveLen(1)))
		deleteCluster(ctx)
	})
})

func providerIDsWithNodes(machines []clusterv1.Machine) (ids []string) {
	for _, machine := range machines {
		if machine.DeletionTimestamp.IsZero() && conditions.IsTrue(&machine, clusterv1.MachineNodeReadyCondition) {
			ids = append(ids, machine.Spec.ProviderID)
		}
	}
	return ids
}

// firstPatchesOf returns the text of a host's own patches, after checking that none changed since it joined.
func firstPatchesOf(ctx context.Context, id string) (text string) {
	GinkgoHelper()
	ca, err := base64.StdEncoding.DecodeString(box.Env.Variables["OMNI_CA_BASE64"])
	Expect(err).NotTo(HaveOccurred())
	remote, err := omniclient.Dial(connection.Settings{
		Endpoint: box.Env.Variables["OMNI_ENDPOINT"], CA: string(ca), Credential: box.Env.Variables["OMNI_SERVICE_ACCOUNT_KEY"],
	})
	Expect(err).NotTo(HaveOccurred())
	defer remote.Close()
	node, err := safe.StateGetByID[*omnires.MachineSetNode](ctx, remote.State, id)
	Expect(err).NotTo(HaveOccurred())
	patches, err := safe.StateListAll[*omnires.ConfigPatch](ctx, remote.State, state.WithLabelQuery(resource.LabelEqual(omnires.LabelClusterMachine, id)))
	Expect(err).NotTo(HaveOccurred())
	for patch := range patches.All() {
		Expect(patch.Metadata().Updated()).To(BeTemporally("<", node.Metadata().Created()), patch.Metadata().ID())
		data, err := patch.TypedSpec().Value.GetUncompressedData()
		Expect(err).NotTo(HaveOccurred())
		text += string(data.Data())
		data.Free()
	}
	return text
}
