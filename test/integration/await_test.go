package integration_test

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

const (
	ready      = clusterv1.ReadyCondition
	synced     = controlplanev1.SyncedCondition
	joined     = controlplanev1.MachinesJoinedCondition
	kubeconfig = controlplanev1.KubeconfigReadyCondition
)

type conditioned interface {
	client.Object
	conditions.Getter
}

// await waits for a condition that, written "Status Reason: message", holds all the parts.
func (r *rig) await(obj conditioned, conditionType string, parts ...string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		g.Expect(r.refresh(obj)).To(Succeed())
		condition := conditions.Get(obj, conditionType)
		g.Expect(condition).NotTo(BeNil(), "%s has no condition %s", obj.GetName(), conditionType)
		for _, part := range parts {
			g.Expect(string(condition.Status) + " " + condition.Reason + ": " + condition.Message).To(ContainSubstring(part))
		}
	}).Should(Succeed())
}

// awaitSettled waits for an available control plane of the wanted size, with nothing left to do.
func (r *rig) awaitSettled() {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		g.Expect(r.refresh(r.controlPlane)).To(Succeed())
		status := r.controlPlane.Status
		g.Expect(status.ObservedGeneration).To(Equal(r.controlPlane.Generation))
		for _, conditionType := range []string{synced, joined, clusterv1.AvailableCondition, controlplanev1.EtcdHealthyCondition, clusterv1.MachinesUpToDateCondition} {
			g.Expect(conditions.IsTrue(r.controlPlane, conditionType)).To(BeTrue(), "%s is not true in %+v", conditionType, status.Conditions)
		}
		g.Expect(status.Replicas).To(Equal(r.controlPlane.Spec.Replicas))
	}).Should(Succeed())
}

// awaitPass returns once the control plane has been reconciled afresh, with the chance to do something wrong.
func (r *rig) awaitPass() {
	r.t.Helper()
	r.must(r.refresh(r.controlPlane))
	r.patch(r.controlPlane, "spec: {syncInterval: %dm}", 10+r.controlPlane.Generation)
	generation := r.controlPlane.Generation
	r.Eventually(func() (int64, error) {
		err := r.refresh(r.controlPlane)
		return r.controlPlane.Status.ObservedGeneration, err
	}).Should(BeNumerically(">=", generation))
}

func (r *rig) awaitRemoval(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.Eventually(func() error { return r.refresh(obj) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"), "%s is still there", obj.GetName())
	}
}

func (r *rig) inventory() omnisim.Inventory {
	r.t.Helper()
	inventory, err := r.omni.Inventory(r.t.Context())
	r.must(err)
	return inventory
}

// inOmni returns what Omni knows of the machine, or the zero value.
func (r *rig) inOmni(n node) (info omnisim.MachineInfo) {
	machines := r.inventory().Machines
	if i := slices.IndexFunc(machines, func(m omnisim.MachineInfo) bool { return m.ID == n.id }); i >= 0 {
		info = machines[i]
	}
	return info
}

func runIn(cluster string) OmegaMatcher {
	return And(HaveField("Cluster", cluster), HaveField("Stage", omnisim.StageRunning), HaveField("Leaving", false))
}

func (r *rig) awaitMember(n node) {
	r.t.Helper()
	r.Eventually(r.inOmni).WithArguments(n).Should(runIn(r.omniCluster))
}

func (r *rig) expectStillMember(n node) {
	r.t.Helper()
	r.Consistently(r.inOmni).WithArguments(n).Should(runIn(r.omniCluster))
}

// expectNoTrace wants neither a Link nor a patch of a destroyed machine.
func (r *rig) expectNoTrace(n node) {
	r.t.Helper()
	r.awaitRemoval(n.machine, n.config, n.infrastructure)
	r.Expect(r.inventory().Links).NotTo(ContainElement(n.id))
	r.Eventually(r.inventory).ShouldNot(HaveField("Patches", ContainElement(HaveField("Machine", n.id))))
}

func (r *rig) expectEmptyOmni() {
	r.t.Helper()
	r.Expect(r.inventory()).To(And(HaveField("Clusters", BeEmpty()), HaveField("Patches", BeEmpty()), HaveField("Links", BeEmpty())))
}

// retire ends the managers' sessions, which would keep dialling a port that another test may get.
func (r *rig) retire() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	r.must(client.IgnoreNotFound(env.Client.Patch(ctx, r.connection, mergePatch(r.t, "spec: {secretRef: {name: retired}}"))))
}
