package e2e_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

// callsPerWorker is what a worker may cost OpenNebula to create, and again to delete, besides the shared poll.
const callsPerWorker = 2

// withoutRecord takes off what a scaling costs once for the cluster, however many workers it has: the record is
// read and written for SCALING, and again for RUNNING.
func withoutRecord(spent tap.Counts) tap.Counts {
	GinkgoHelper()
	for _, method := range []string{framework.ReadRecordMethod, framework.WriteRecordMethod} {
		Expect(spent[method]).To(BeNumerically("<=", 2), method)
		delete(spent, method)
	}
	return spent
}

var _ = Describe("A cluster's life", Ordered, func() {
	var cluster *framework.Cluster
	var began time.Time

	// callsOf leaves out the connection's timed list of networks, which only a slow run lasts long enough to see.
	callsOf := func(ctx SpecContext, calls framework.CallCounter) tap.Counts {
		const method, interval = "one.vnpool.info", 10 * time.Minute
		spent := calls.OpenNebulaBesidesPoll(ctx)
		if spent[method] -= int(time.Since(began) / interval); spent[method] <= 0 {
			delete(spent, method)
		}
		return spent
	}

	resize := func(ctx SpecContext, size framework.Size) {
		GinkgoHelper()
		Expect(cluster.Scale(ctx, size)).To(Succeed())
		cluster.WaitAvailable(ctx, size)
		holdings := box.Holdings(ctx)
		Expect(holdings.VMs).To(HaveLen(size.Total()))
		Expect(holdings.Leases).To(Equal(size.Total()))
		Expect(holdings.OmniLinks).To(HaveLen(size.Total()))
	}

	BeforeAll(func(ctx SpecContext) {
		began = time.Now()
		cluster = box.CreateCluster(ctx, "life", framework.Size{ControlPlane: 3, Workers: 2})
	})

	It("has one VM per Machine, and a Node with that VM's providerID", func(ctx SpecContext) {
		nodes, err := cluster.Nodes(ctx)
		Expect(err).NotTo(HaveOccurred())
		vms := box.Status(ctx).VMs
		Expect(vms).To(HaveLen(5))
		for _, vm := range vms {
			Expect(nodes).To(ContainElement(And(
				HaveField("Name", vm.Name),
				HaveField("Spec.ProviderID", fmt.Sprintf("one://%d", vm.ID)),
				HaveField("Status.NodeInfo.SystemUUID", vm.UUID),
			)))
		}
	})

	It("reports its versions, replicas and last sync, and every Machine as up to date", func(ctx SpecContext) {
		for _, machine := range cluster.Machines(ctx) {
			Eventually(ctx, box.Condition(&machine, clusterv1.MachineUpToDateCondition)).Should(framework.BeTrueCondition(), machine.Name)
		}
		controlPlane := cluster.ControlPlane()
		Eventually(ctx, func(g Gomega) {
			g.Expect(box.Exists(ctx, controlPlane)).To(BeTrue())
			status := controlPlane.Status
			g.Expect([]*int32{status.Replicas, status.ReadyReplicas, status.AvailableReplicas, status.UpToDateReplicas}).
				To(HaveEach(HaveValue(BeEquivalentTo(3))))
			g.Expect(status.Versions).To(ConsistOf(HaveField("Version", box.Env.Variables["KUBERNETES_VERSION"])))
		}).Should(Succeed())
		Expect(controlPlane.Status.RenderedTemplateHash).To(HaveLen(64))
		Expect(controlPlane.Status.LastSyncTime).NotTo(BeZero())

		object := cluster.Object()
		Expect(box.Exists(ctx, object)).To(BeTrue())
		Expect(object.Spec.ControlPlaneEndpoint).To(And(Not(BeZero()), Equal(controlPlane.Spec.ControlPlaneEndpoint)))
	})

	It("gives its VMs the way to join Omni, and no secret of the cluster", func(ctx SpecContext) {
		credentials := box.Credentials(ctx)
		for _, vm := range box.Status(ctx).VMs {
			data := box.UserData(ctx, vm)
			documents, err := utilyaml.ToUnstructured([]byte(data))
			Expect(err).NotTo(HaveOccurred())
			var kinds []string
			for _, document := range documents {
				kinds = append(kinds, document.GetKind())
			}
			Expect(kinds).To(ConsistOf("SideroLinkConfig", "EventSinkConfig", "KmsgLogConfig", "TrustedRootsConfig"))
			Expect(data).NotTo(ContainSubstring("PRIVATE KEY"))

			shown := slices.DeleteFunc(slices.Clone(credentials), func(c string) bool { return !strings.Contains(data, c) })
			Expect(shown).To(HaveLen(1))
			Expect(data).To(ContainSubstring("jointoken="+shown[0]), "the only credential is the join token")
		}
	})

	It("is listed alike by its management cluster and by OpenNebula", func(ctx SpecContext) {
		user := cliUser{cluster}
		Eventually(ctx, user.show).Should(And(HaveField("State", record.Running), HaveField("Management", record.External),
			HaveField("Groups", HaveExactElements(HaveField("Wanted", int32(3)), HaveField("Wanted", int32(2))))))
		shown := user.show(ctx)
		Expect(user.list(ctx)).To(ConsistOf(shown.Summary))
		Eventually(ctx, box.List).WithArguments("--opennebula").Should(ConsistOf(HaveField("Summary", recordOf(shown))))
	})

	It("writes nothing and calls Omni for nothing once settled", func(ctx SpecContext) {
		versions := cluster.WaitSettled(ctx)
		calls := box.CountCalls(ctx)

		By("watching for at least one whole round of the OpenNebula poll")
		Eventually(ctx, calls.OpenNebula).Should(HaveKeyWithValue(framework.PollMethod, BeNumerically(">=", 2)))
		Consistently(ctx, box.ResourceVersions).WithArguments(cluster.Namespace).Should(BeComparableTo(versions))
		Expect(callsOf(ctx, calls)).To(BeEmpty())
		Expect(calls.Omni(ctx)).To(BeEmpty())
	})

	It("scales its workers from 2 to 10, within the call budget", func(ctx SpecContext) {
		calls := box.CountCalls(ctx)
		resize(ctx, framework.Size{ControlPlane: 3, Workers: 10})
		spent := callsOf(ctx, calls)
		AddReportEntry("OpenNebula calls to create 8 workers", maps.Clone(spent))
		spent = withoutRecord(spent)
		Expect(spent.Writes().Total()).To(Equal(8))
		Expect(spent.Total()).To(BeNumerically("<=", 8*callsPerWorker))
	})

	It("scales its workers from 10 to 0, within the call budget", func(ctx SpecContext) {
		var workerIDs []string
		for _, machine := range box.Status(ctx).OmniMachines {
			if machine.Role == omni.Worker {
				workerIDs = append(workerIDs, machine.ID)
			}
		}
		cliUser{cluster}.awaitRecord(ctx)
		calls := box.CountCalls(ctx)
		resize(ctx, framework.Size{ControlPlane: 3})
		spent := callsOf(ctx, calls)
		AddReportEntry("OpenNebula calls to delete 10 workers", maps.Clone(spent))
		Expect(withoutRecord(spent).Total()).To(BeNumerically("<=", 10*callsPerWorker))
		Eventually(ctx, box.Status).ShouldNot(HaveField("OmniPatches", ContainElement(HaveField("Machine", BeElementOf(workerIDs)))))
	})

	It("says that workloads have nowhere to run, until the control plane takes them", func(ctx SpecContext) {
		schedulable := box.Condition(cluster.ControlPlane(), controlplanev1.WorkloadsSchedulableCondition)
		tainted := HaveField("Spec.Taints", ContainElement(HaveField("Effect", corev1.TaintEffectNoSchedule)))
		Eventually(ctx, schedulable).Should(framework.BeBlockedBy(controlplanev1.NoWorkersReason, "allowSchedulingOnControlPlanes"))
		Expect(cluster.Nodes(ctx)).To(HaveEach(tainted))

		cluster.EditControlPlane(ctx, func(spec *controlplanev1.OmniControlPlaneSpec) { spec.AllowSchedulingOnControlPlanes = true })
		Eventually(ctx, schedulable).Should(framework.BeTrueCondition())
		Eventually(ctx, cluster.Nodes).Should(HaveEach(Not(tainted)))
	})

	DescribeTable("scales its control plane one member at a time, and keeps etcd's quorum",
		func(ctx SpecContext, replicas int) {
			uuid := cluster.InOmni(ctx).UUID
			resize(ctx, framework.Size{ControlPlane: int32(replicas)})
			Expect(cluster.InOmni(ctx)).To(And(
				HaveField("UUID", uuid),
				HaveField("History.MaxChanging", BeNumerically("<=", 1)),
				HaveField("History.QuorumLost", false),
			))
		},
		Entry("from 3 to 1", 1),
		Entry("from 1 to 3", 3),
		Entry("from 3 to 5", 5),
		Entry("from 5 to 3", 3),
	)

	It("leaves no VM, lease, Omni cluster, patch or Link when the Cluster is deleted", func(ctx SpecContext) {
		cluster.Delete(ctx)
		box.ExpectNothingLeft(ctx)
		Eventually(ctx, box.Exists).WithArguments(cluster.KubeconfigSecret()).Should(BeFalse())
	})
})
