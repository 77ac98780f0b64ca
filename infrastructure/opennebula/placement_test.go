package opennebula

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

const allocateGroup = "one.vmgroup.allocate"

// declare edits the spec of the rig's OpenNebulaCluster, and waits for a Ready condition that has seen the edit.
func (r *rig) declare(spec string, ready ...string) *infrav1.OpenNebulaCluster {
	r.t.Helper()
	infra := &infrav1.OpenNebulaCluster{ObjectMeta: r.meta("prod")}
	r.awaitReady(infra)
	r.patch(infra, `{"spec":`+spec+`}`)
	r.Eventually(func() (*metav1.Condition, error) {
		err := r.refresh(infra)
		return conditions.Get(infra, clusterv1.ReadyCondition), err
	}).Should(HaveField("ObservedGeneration", infra.Generation))
	r.await(infra, ready...)
	return infra
}

func spreadOver(hosts int) string {
	return fmt.Sprintf(`{"controlPlaneAntiAffinity":{"hosts":%d}}`, hosts)
}

func inDomain(name string) func(*infrav1.OpenNebulaMachine, *clusterv1.Machine) {
	return func(_ *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) { machine.Spec.FailureDomain = name }
}

func ofControlPlane(_ *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) {
	machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
}

// hostsOf waits for the machines, and returns the host of each one's VM.
func (r *rig) hostsOf(machines ...*infrav1.OpenNebulaMachine) (hosts []string) {
	r.t.Helper()
	for _, m := range machines {
		r.awaitReady(m)
		for _, vm := range r.cloud.VMs() {
			if vm.ID == *recordedID(m) {
				hosts = append(hosts, vm.Host)
			}
		}
	}
	return hosts
}

func (r *rig) addMembers(names ...string) (members []*infrav1.OpenNebulaMachine) {
	for _, name := range names {
		members = append(members, r.addMachine(name, ofControlPlane))
	}
	return members
}

func (r *rig) removeMembers(members ...*infrav1.OpenNebulaMachine) {
	for _, m := range members {
		r.delete(m)
		r.awaitRemoval(m)
		r.delete(&clusterv1.Machine{ObjectMeta: r.meta(m.Name)})
	}
}

func TestFailureDomainsNarrowAllOtherRequirements(t *testing.T) {
	r := newRig(t)
	infra := r.declare(`{"failureDomains":[{"name":"by-cluster","clusterID":101},{"name":"by-name","hosts":["host0"],"controlPlane":false},
		{"name":"by-rack","requirements":"RACK = \"a\" | RACK = \"b\"\n"},{"name":"open","requirements":"ID = 0) | (ID = 1"}]}`, "True ")
	r.Expect(infra.Status.FailureDomains).To(ContainElements(
		clusterv1.FailureDomain{Name: "by-cluster", ControlPlane: new(true)}, clusterv1.FailureDomain{Name: "by-name", ControlPlane: new(false)}))

	r.byHand("one.template.allocate", `NAME=base
		SCHED_REQUIREMENTS="ID = 1 | ID = 2"`)
	fromBase := func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) { m.Spec.Template = named("base") }
	own := func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) {
		m.Spec.SchedulingRequirements = "ID = 0 | ID = 2"
	}
	r.Expect(r.hostsOf(
		r.addMachine("a", inDomain("by-cluster")), r.addMachine("b", inDomain("by-name")),
		r.addMachine("c", inDomain("by-rack"), fromBase), r.addMachine("d", inDomain("by-rack"), own),
	)).To(Equal([]string{"host2", "host0", "host1", "host0"}))
	r.await(r.addMachine("all-three", inDomain("by-rack"), fromBase, own), infrav1.VMUnschedulableReason)
	r.await(r.addMachine("open", inDomain("open")), infrav1.InvalidRequirementsReason, "failure domain open")

	lost := r.addMachine("lost", inDomain("later"))
	r.await(lost, infrav1.UnknownFailureDomainReason, `"later"`, "by-cluster, by-name")
	r.Expect(r.cloud.VMs()).To(HaveLen(5))
	infra = r.declare(`{"failureDomains":[{"name":"later","hosts":["host0","host1"],"clusterID":100}]}`, "True ")
	r.Expect(infra.Status.FailureDomains).To(ConsistOf(HaveField("Name", "later")))
	r.Expect(r.hostsOf(lost)).To(ConsistOf("host1"))
	r.Expect(r.cloud.VMGroups()).To(BeEmpty())
}

func TestRolloutOnThreeHostsEndsSpreadInAnyOrder(t *testing.T) {
	r := newRig(t)
	r.cloud.tap.LoseReplies(tap.Loss{Methods: []string{allocateGroup}, Count: 1})
	infra := r.declare(spreadOver(3), "True ")
	r.Expect(r.cloud.tap.RepliesToLose()).To(BeZero())
	old := r.addMembers("old-0", "old-1", "old-2")
	r.Expect(r.hostsOf(old...)).To(ConsistOf("host0", "host1", "host2"))
	worker, _ := r.runningMachine("worker")
	r.Expect(r.cloud.VMGroups()).To(ConsistOf(HaveField("VMs", HaveLen(3))))

	for _, m := range old {
		machine := &clusterv1.Machine{ObjectMeta: r.meta(m.Name)}
		r.Expect(r.refresh(machine)).To(Succeed())
		conditions.Set(machine, metav1.Condition{Type: clusterv1.MachineUpToDateCondition, Status: metav1.ConditionFalse, Reason: "NotUpToDate"})
		r.Expect(env.Client.Status().Update(t.Context(), machine)).To(Succeed())
	}
	r.cloud.tap.LoseReplies(tap.Loss{Methods: tap.CreateMethods(), Count: 2})
	var replacements []*infrav1.OpenNebulaMachine
	for i, victim := range []int{2, 0, 1} {
		replacements = append(replacements, r.addMachine(fmt.Sprint("new-", i), ofControlPlane))
		r.awaitReady(replacements[i])
		r.removeMembers(old[victim])
	}
	r.Expect(r.hostsOf(replacements...)).To(ConsistOf("host0", "host1", "host2"))

	r.removeMembers(append(replacements, worker)...)
	r.cloud.tap.LoseReplies(tap.Loss{Methods: []string{"one.vmgroup.delete"}, Count: 1})
	r.delete(infra)
	r.awaitRemoval(infra)
	r.expectEmptyCloud()
	r.Expect(r.cloud.VMGroups()).To(BeEmpty())
}

func TestFewerHostsThanMembers(t *testing.T) {
	r := newRig(t)
	r.cloud.SetHosts(sim.Host{Name: "a"}, sim.Host{Name: "b"})
	r.declare(spreadOver(2), "True ")
	members := r.addMembers("m-0", "m-1")
	r.Expect(r.hostsOf(members...)).To(ConsistOf("a", "b"))
	r.awaitReady(r.addMachine("shares", ofControlPlane))

	r.declare(spreadOver(3), "True ")
	tooMany := r.addMachine("too-many", ofControlPlane)
	r.await(tooMany, infrav1.VMUnschedulableReason)
	r.declare(spreadOver(1), "True ")
	r.awaitReady(tooMany)
	r.Expect(r.cloud.VMGroups()).To(BeEmpty())
}

func TestVMGroupIsFoundAgainOrMadeAnew(t *testing.T) {
	r := newRig(t)
	infra := r.declare(spreadOver(3), "True ")
	r.stop()
	r.Expect(r.refresh(infra)).To(Succeed())
	infra.Status = infrav1.OpenNebulaClusterStatus{Initialization: infra.Status.Initialization}
	r.Expect(env.Client.Status().Update(t.Context(), infra)).To(Succeed())
	before := r.cloud.tap.Counts()
	r.start()
	r.awaitReady(infra)
	r.awaitPolls(3)
	r.Expect(r.cloud.tap.Counts()).To(And(HaveKeyWithValue(allocateGroup, 1), HaveKeyWithValue("one.vmgrouppool.info", before["one.vmgrouppool.info"])))

	r.byHand("one.vmgroup.delete", r.cloud.VMGroups()[0].ID)
	r.Expect(r.hostsOf(r.addMembers("a", "b", "c")...)).To(ConsistOf("host0", "host1", "host2"))
	r.Expect(r.cloud.VMGroups()).To(ConsistOf(HaveField("VMs", HaveLen(3))))
}

func TestRefusedVMGroupIsReportedAndSparesOthers(t *testing.T) {
	r := newRig(t, func(r *rig) { r.timing.Settle = time.Second })
	r.byHand(allocateGroup, "NAME=theirs\nLABELS=other\nROLE=[NAME=a]")
	r.Expect(r.cloud.AllowCreate(sim.TenantUser, "VMGROUP", false)).To(Succeed())
	infra := r.declare(spreadOver(3), infrav1.NotAuthorizedReason, "controlPlaneAntiAffinity")
	member := r.addMachine("a", ofControlPlane)
	r.await(member, infrav1.WaitingForVMGroupReason)
	r.removeMembers(member)
	r.delete(infra)
	r.awaitRemoval(infra)
	r.Expect(r.cloud.VMGroups()).To(ConsistOf(HaveField("Name", "theirs")))
}
