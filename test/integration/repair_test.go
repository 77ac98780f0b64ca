package integration_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

func threeMemberRig(t *testing.T) *rig {
	r := newRig(t)
	r.controlPlane.Spec.Replicas = new(int32(3))
	r.apply()
	r.awaitSettled()
	return r
}

// judge plays a MachineHealthCheck.
func (r *rig) judge(n node, healthy bool) {
	r.t.Helper()
	r.Eventually(func() error {
		r.must(r.refresh(n.machine))
		verdict := metav1.Condition{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionTrue, Reason: "Checked"}
		if !healthy {
			verdict.Status = metav1.ConditionFalse
			conditions.Set(n.machine, metav1.Condition{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse, Reason: "WaitingForRemediation"})
		}
		conditions.Set(n.machine, verdict)
		return env.Client.Status().Update(r.t.Context(), n.machine)
	}).Should(Succeed())
}

func (r *rig) expectCarefulChanges() {
	r.t.Helper()
	history, _ := r.omni.ControlPlaneHistory(r.omniCluster)
	r.Expect(history).To(And(HaveField("MaxChanging", 1), HaveField("QuorumLost", false)))
}

func TestRolloutReplacesEveryMemberAndKeepsTheSpread(t *testing.T) {
	for name, tc := range map[string]struct {
		change       string
		fewest, most int
	}{
		"another template, with surge": {"spec: {machineTemplate: {spec: {infrastructureRef: {name: bigger}}}}", 3, 4},
		"rollout.after, without surge": {"", 2, 3},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.apply()
			r.create(r.object("{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: TestMachineTemplate, metadata: {name: bigger}, spec: {template: {spec: {disposable: true}}}}"))
			r.must(env.Client.Status().Patch(t.Context(), r.cluster, mergePatch(t,
				"status: {failureDomains: [{name: a, controlPlane: true}, {name: b, controlPlane: true}, {name: c, controlPlane: true}, {name: edge}]}")))
			r.patch(r.controlPlane, "spec: {replicas: 3}")
			r.awaitSettled()
			old := r.controlPlaneNodes()

			if tc.change == "" {
				r.patch(r.controlPlane, "spec: {rollout: {maxSurge: 0, after: %q}}", time.Now().Add(2*time.Second).Format(time.RFC3339))
			} else {
				r.patch(r.controlPlane, "%s", tc.change)
			}
			fewest, most := 3, 3
			r.Eventually(func() []node {
				nodes := r.controlPlaneNodes()
				fewest, most = min(fewest, len(r.inventory().Clusters[0].EtcdMembers)), max(most, len(nodes))
				return nodes
			}).WithTimeout(3 * time.Minute).Should(WithTransform(idsOf, Not(ContainElement(BeElementOf(idsOf(old))))))
			r.awaitSettled()

			r.Expect(fewest).To(BeNumerically(">=", tc.fewest), "the fewest etcd members")
			r.Expect(most).To(BeNumerically("<=", tc.most), "the most Machines")
			r.expectCarefulChanges()
			var domains []string
			for _, n := range r.controlPlaneNodes() {
				domains = append(domains, n.machine.Spec.FailureDomain)
			}
			r.Expect(domains).To(ConsistOf("a", "b", "c"))
		})
	}
}

func idsOf(nodes []node) (ids []string) {
	for _, n := range nodes {
		ids = append(ids, n.id)
	}
	return ids
}

func TestLabelsAndTimeoutsChangeWithoutARollout(t *testing.T) {
	r := runningRig(t)
	machine := r.controlPlaneNodes()[0].machine
	current := func() (*clusterv1.Machine, error) {
		fresh := &clusterv1.Machine{}
		return fresh, env.Client.Get(t.Context(), client.ObjectKeyFromObject(machine), fresh)
	}
	r.patch(machine, "metadata: {labels: {by: hand}}")
	r.patch(r.controlPlane, "spec: {machineTemplate: {metadata: {labels: {tier: gold}}, spec: {deletion: {nodeDrainTimeoutSeconds: 77}}}}")
	r.Eventually(current).Should(And(
		HaveField("Labels", HaveKeyWithValue("tier", "gold")), HaveField("Spec.Deletion.NodeDrainTimeoutSeconds", HaveValue(BeEquivalentTo(77)))))

	r.patch(r.controlPlane, "spec: {machineTemplate: {metadata: null, spec: {deletion: null}}}")
	r.Eventually(current).Should(And(
		HaveField("Labels", And(Not(HaveKey("tier")), HaveKey("by"))), HaveField("Spec.Deletion.NodeDrainTimeoutSeconds", BeNil())))
	r.awaitSettled()
	r.Expect(r.writes.matching("POST machines")).To(HaveLen(1))
}

func TestRemediationWaitsForQuorumAndIsWithdrawnOnRecovery(t *testing.T) {
	r := threeMemberRig(t)
	members := r.controlPlaneNodes()
	r.omni.SetDisconnectAfter(time.Millisecond)
	for _, n := range members[:2] {
		r.must(r.fleet.SetHung(n.id, true))
		r.Eventually(r.inOmni).WithArguments(n).Should(HaveField("Connected", false))
	}
	r.await(r.controlPlane, joined, members[0].machine.Name, members[1].machine.Name)
	for _, n := range members[:2] {
		r.judge(n, false)
		r.await(n.machine, clusterv1.MachineOwnerRemediatedCondition, controlplanev1.RemediationDeferredReason, "without quorum")
	}
	r.await(r.controlPlane, clusterv1.RemediatingCondition, "True ", "without quorum")

	for _, n := range members[:2] {
		r.judge(n, true)
		r.Eventually(func() (bool, error) {
			err := r.refresh(n.machine)
			return conditions.Has(n.machine, clusterv1.MachineOwnerRemediatedCondition), err
		}).Should(BeFalse())
	}
	for _, n := range members[:2] {
		r.must(r.fleet.SetHung(n.id, false))
	}
	r.awaitSettled()
	r.Expect(idsOf(r.controlPlaneNodes())).To(ConsistOf(idsOf(members)))
}

func TestReplacementProceedsWhileRenewalFails(t *testing.T) {
	r := threeMemberRig(t)
	token, failing := r.storedKubeconfig(), r.controlPlaneNodes()[0]
	r.omni.LoseReplies("Kubeconfig", 1000)
	r.patch(r.controlPlane, "spec: {kubeconfig: {ttl: 1h}}")
	r.await(r.controlPlane, kubeconfig, "False "+controlplanev1.KubeconfigRenewalFailedReason)

	r.omni.SetDisconnectAfter(time.Millisecond)
	r.must(r.fleet.SetHung(failing.id, true))
	r.judge(failing, false)
	r.expectNoTrace(failing)
	r.awaitSettled()
	r.await(r.controlPlane, kubeconfig, "False "+controlplanev1.KubeconfigRenewalFailedReason)
	r.Expect(r.storedKubeconfig()).To(Equal(token))
	r.expectCarefulChanges()
}
