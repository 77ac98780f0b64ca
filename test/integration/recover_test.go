package integration_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/recovery"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

// report sets what core would: a Machine's Node, and the conditions that are false for a reason and true without.
func (r *rig) report(n node, nodeReason, infrastructureReason string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		g.Expect(r.refresh(n.machine)).To(Succeed())
		n.machine.Status.NodeRef.Name = n.machine.Name
		for conditionType, reason := range map[string]string{clusterv1.MachineNodeReadyCondition: nodeReason, clusterv1.MachineInfrastructureReadyCondition: infrastructureReason} {
			condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason}
			if reason == "" {
				condition.Status, condition.Reason = metav1.ConditionTrue, clusterv1.ReadyReason
			}
			conditions.Set(n.machine, condition)
		}
		g.Expect(env.Client.Status().Update(r.t.Context(), n.machine)).To(Succeed())
	}).Should(Succeed())
}

func (r *rig) askForRecovery(request recovery.Request) {
	r.t.Helper()
	text, err := request.Encode(r.cluster)
	r.must(err)
	r.patch(r.cluster, "metadata: {annotations: {%s: %q}}", controlplanev1.RecoverAnnotation, text)
}

func (r *rig) isRecoveryPending() (bool, error) {
	cluster := &clusterv1.Cluster{ObjectMeta: r.meta("prod")}
	err := r.refresh(cluster)
	return metav1.HasAnnotation(cluster.ObjectMeta, controlplanev1.RecoverAnnotation), err
}

func (r *rig) recover(request recovery.Request) {
	r.t.Helper()
	r.askForRecovery(request)
	r.Eventually(r.isRecoveryPending).Should(BeFalse())
}

func machines(nodes ...node) (request recovery.Request) {
	for _, n := range nodes {
		request.Machines = append(request.Machines, recovery.Target{Name: n.machine.Name, UID: n.machine.UID, Named: true})
	}
	return request
}

func strays(named bool, nodes ...node) (request recovery.Request) {
	for _, n := range nodes {
		request.Strays = append(request.Strays, recovery.Target{Name: n.id, Named: named})
	}
	return request
}

// strand makes a stray, as a restore that lacks the Machine would.
func (r *rig) strand(n node) {
	r.t.Helper()
	r.patch(n.machine, "metadata: {finalizers: null}")
	r.delete(n.machine)
	r.await(r.controlPlane, joined, controlplanev1.StrayMachinesReason, n.id)
}

func (r *rig) reportedStrays() ([]controlplanev1.Stray, error) {
	controlPlane := &controlplanev1.OmniControlPlane{ObjectMeta: r.meta("prod")}
	err := r.refresh(controlPlane)
	return controlPlane.Status.Strays, err
}

func TestRecoveryReplacesOnlyWhatHasFailed(t *testing.T) {
	r := runningRig(t)
	inGroup := func(n node) { n.machine.Labels[clusterv1.MachineSetNameLabel] = "set" }
	failed, recovered, only := r.addWorker("failed", vm, inGroup), r.addWorker("recovered", vm, inGroup), r.controlPlaneNodes()[0]
	r.awaitMember(failed)
	r.awaitMember(recovered)
	r.report(failed, clusterv1.MachineNodeDeletedReason, infrav1.VMFailedReason)
	r.report(only, clusterv1.MachineNodeDeletedReason, infrav1.VMFailedReason)
	r.report(recovered, "", "")

	r.patch(r.cluster, "spec: {paused: true}")
	r.askForRecovery(machines(failed, recovered, only))
	r.await(r.controlPlane, clusterv1.PausedCondition, "True")
	r.Consistently(r.isRecoveryPending).Should(BeTrue())

	r.patch(r.cluster, "spec: {paused: false}")
	r.Eventually(r.isRecoveryPending).Should(BeFalse())
	r.expectNoTrace(failed)
	for _, n := range []node{recovered, only} {
		r.must(r.refresh(n.machine))
		r.Expect(n.machine.DeletionTimestamp).To(BeNil())
	}
}

func TestRecoveryReplacesOneMemberOfThree(t *testing.T) {
	r := newRig(t)
	r.controlPlane.Spec.Replicas = new(int32(3))
	r.apply()
	r.awaitSettled()
	members := r.controlPlaneNodes()
	for _, n := range members {
		r.report(n, "", "")
	}
	r.report(members[0], clusterv1.MachineNodeDeletedReason, infrav1.VMFailedReason)

	r.recover(machines(members...))
	r.expectNoTrace(members[0])
	r.Eventually(r.controlPlaneNodes).Should(HaveLen(3))
	r.awaitSettled()
	r.awaitMember(members[1])
	r.awaitMember(members[2])
}

func TestConnectedStrayGoesOnlyIfNamed(t *testing.T) {
	r := runningRig(t)
	stray, unseen, member := r.runningWorker("stray", metal), r.runningWorker("unseen", vm), r.runningWorker("member", vm)
	r.strand(stray)
	r.patch(unseen.machine, "metadata: {labels: {%s: ''}}", unseenLabel)
	r.Eventually(r.reportedStrays).Should(ConsistOf(controlplanev1.Stray{ID: stray.id, Connected: true}, controlplanev1.Stray{ID: unseen.id, Connected: true}))

	writes := r.omni.Calls().Writes()
	r.recover(strays(false, stray))
	r.recover(strays(true, unseen, member, r.controlPlaneNodes()[0]))
	r.patch(r.cluster, `metadata: {annotations: {%s: '{"formatVersion":1,"clusterUID":"before-a-move","strays":[{"name":%q,"named":true}]}'}}`, controlplanev1.RecoverAnnotation, stray.id)
	r.Eventually(r.isRecoveryPending).Should(BeFalse())
	r.Expect(r.omni.Calls().Writes()).To(Equal(writes))

	r.recover(strays(true, stray))
	r.Eventually(r.inOmni).WithArguments(stray).Should(And(HaveField("ID", stray.id), HaveField("Cluster", "")), "it is wiped, and stays registered")
	r.Eventually(r.inventory).ShouldNot(HaveField("Patches", ContainElement(HaveField("Machine", stray.id))))
	r.awaitMember(unseen)
	r.awaitMember(member)
}

func TestDeadStrayIsUnregisteredEvenIfAddedByHand(t *testing.T) {
	r := runningRig(t)
	stray := r.runningWorker("w", metal)
	r.strand(stray)
	r.must(omnitest.Edit(t, r.omni.State(), omnires.NewMachineSetNode(stray.id, omnitest.NewWorkers("")), func(n *omnires.MachineSetNode) {
		n.Metadata().Labels().Delete("omnebula.cluster.x-k8s.io/owner")
		n.Metadata().Annotations().Set(omnires.MachineLocked, "")
	}))
	r.omni.SetDisconnectAfter(time.Millisecond)
	r.must(r.fleet.SetHung(stray.id, true))
	r.Eventually(r.reportedStrays).Should(ConsistOf(controlplanev1.Stray{ID: stray.id}))

	r.recover(strays(false, stray))
	r.Eventually(r.inventory).ShouldNot(HaveField("Links", ContainElement(stray.id)))
	r.awaitSettled()
	r.Eventually(r.reportedStrays).Should(BeEmpty())
}

func TestLastMemberIsKeptAsAStray(t *testing.T) {
	r := runningRig(t)
	only := r.controlPlaneNodes()[0]
	r.strand(only)
	r.Eventually(r.reportedStrays).Should(ConsistOf(HaveField("KeptBecause", ContainSubstring("last etcd member"))))
	r.recover(strays(true, only))
	r.expectStillMember(only)
}

func TestHistoryIsKeptWithoutCallsAndHoldsStill(t *testing.T) {
	r := runningRig(t)
	history := func() (string, error) {
		cluster := &clusterv1.Cluster{}
		err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(r.cluster), cluster)
		return cluster.Annotations[controlplanev1.HistoryAnnotation], err
	}
	member := r.controlPlaneNodes()[0]
	r.report(member, "", "")
	r.Expect(history()).To(BeEmpty(), "core has not reported yet")
	r.must(r.refresh(r.cluster))
	r.cluster.Status.Initialization.ControlPlaneInitialized = new(true)
	conditions.Set(r.cluster, metav1.Condition{Type: clusterv1.ClusterAvailableCondition, Status: metav1.ConditionTrue, Reason: clusterv1.AvailableReason})
	r.must(env.Client.Status().Update(t.Context(), r.cluster))
	r.Eventually(history).Should(HaveSuffix(`"state":"RUNNING"}]}`))

	calls := r.omni.Calls()
	r.report(member, clusterv1.MachineNodeDeletedReason, infrav1.VMFailedReason)
	r.Eventually(history).Should(MatchRegexp(`RUNNING.*"WARNING","cause":"TestMachine .*: VMFailed`))
	r.recover(machines(member))
	r.Expect(history()).To(ContainSubstring("recover: left " + member.machine.Name + " alone: it is the only etcd member"))
	r.report(member, "", "")
	r.Eventually(history).Should(HaveSuffix(`"state":"RUNNING"}]}`))

	writes := r.writes.matching("PATCH clusters")
	r.patch(member.machine, "metadata: {annotations: {look: again}}")
	r.Consistently(r.writes.matching).WithArguments("PATCH clusters").Should(Equal(writes))
	r.Expect(r.omni.Calls()).To(Equal(calls))
}
