package integration_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

const setOrphan = "spec: {deletePolicy: {orphan: true}}"

// deleteClusterObject leaves the Cluster terminating, as core's finalizer would.
func (r *rig) deleteClusterObject() {
	r.t.Helper()
	r.patch(r.cluster, "metadata: {finalizers: [%s]}", clusterv1.ClusterFinalizer)
	r.delete(r.cluster)
}

func TestOrphanLeavesEverythingRunning(t *testing.T) {
	for name, remove := range map[string]func(*rig, node){
		"in core's order": func(r *rig, worker node) {
			r.deleteClusterObject()
			r.delete(worker.machine)
			r.awaitRemoval(worker.machine)
			r.delete(r.controlPlane)
		},
		"the control plane first, as in foreground deletion": func(r *rig, worker node) {
			r.deleteClusterObject()
			r.delete(r.controlPlane)
			r.await(r.controlPlane, clusterv1.DeletingCondition, "orphaning: waiting for the worker Machines w")
			r.delete(worker.config, worker.machine)
		},
		"a namespace, machines first": func(r *rig, worker node) {
			r.delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}}, worker.config, worker.machine)
			r.awaitRemoval(worker.machine)
			r.delete(r.controlPlane, r.cluster)
		},
		"with the Cluster already gone and Omni out of reach": func(r *rig, worker node) {
			r.setKey("not a key")
			r.delete(r.controlPlane, r.cluster, worker.machine)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := runningRig(t)
			worker, first := r.runningWorker("w", vm), r.controlPlaneNodes()[0]
			r.awaitSettled()
			before := r.inventory()
			r.patch(r.controlPlane, setOrphan)
			remove(r, worker)
			r.awaitRemoval(r.controlPlane, worker.machine, worker.config, first.machine, first.config)
			r.Expect(r.refresh(r.cluster) != nil || metav1.HasAnnotation(r.cluster.ObjectMeta, controlplanev1.OrphanedAnnotation)).
				To(BeTrue(), "a Cluster that is still there tells its infrastructure")

			r.Expect(r.inventory()).To(And(HaveField("Links", before.Links), HaveField("Patches", before.Patches)))
			r.expectStillMember(worker)
			r.Expect(r.inOmni(first)).To(runIn(r.omniCluster))
		})
	}
}

func TestScaleDownDestroysInSpiteOfOrphan(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	r.patch(r.controlPlane, setOrphan)
	r.awaitDrainHook(worker, true)
	r.await(r.controlPlane, controlplanev1.DeletePolicyAcceptedCondition, "True")

	const hold = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/hold"
	r.patch(worker.machine, "metadata: {annotations: {%s: test}}", hold)
	r.delete(worker.machine)
	r.awaitDrainHook(worker, false)
	r.patch(worker.machine, "metadata: {annotations: {%s: null}}", hold)
	r.expectNoTrace(worker)
	r.Expect(r.hardware.has(worker.id)).To(BeFalse())
}

func (r *rig) awaitDrainHook(n node, want bool) {
	r.t.Helper()
	r.Eventually(func() (bool, error) {
		n.machine.Annotations = nil
		err := r.refresh(n.machine)
		return metav1.HasAnnotation(n.machine.ObjectMeta, controlplanev1.DrainHook), err
	}).Should(Equal(want))
}

func TestOrphanIsRefusedForForeignInfrastructure(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	foreign := &clusterv1.Machine{ObjectMeta: r.meta("foreign"), Spec: clusterv1.MachineSpec{
		ClusterName: "prod", ProviderID: "other://1", InfrastructureRef: refTo("infrastructure.example.com", "OtherMachine", "foreign"),
		Bootstrap: clusterv1.Bootstrap{DataSecretName: new("none")},
	}}
	r.create(foreign)
	r.patch(r.controlPlane, setOrphan)
	r.await(r.controlPlane, controlplanev1.DeletePolicyAcceptedCondition, "False ForeignInfrastructure", "OtherMachine")

	r.deleteClusterObject()
	r.delete(worker.machine, r.controlPlane)
	r.await(r.controlPlane, clusterv1.DeletingCondition, "ForeignInfrastructure", "until orphan is unset")
	r.expectStillMember(worker)
	r.must(r.refresh(worker.infrastructure))

	r.patch(r.controlPlane, "spec: {deletePolicy: null}")
	r.delete(foreign)
	r.awaitRemoval(r.controlPlane)
	r.Eventually(r.inventory).Should(HaveField("Clusters", BeEmpty()))
}

func TestDestroyMachinesGivesUpOnTheWipeOfADeadMachineOnly(t *testing.T) {
	r := runningRig(t)
	dead, alive := r.runningWorker("dead", metal), r.runningWorker("alive", metal)
	r.omni.SetDisconnectAfter(time.Millisecond)
	r.must(r.fleet.SetHung(dead.id, true))
	r.delete(dead.machine)
	r.await(r.controlPlane, joined, "dead: it cannot be wiped", "deletePolicy.destroyMachines")

	r.patch(r.controlPlane, "spec: {deletePolicy: {destroyMachines: true}}")
	r.delete(alive.machine)
	r.awaitRemoval(dead.machine, alive.machine)
	r.Eventually(r.inventory).Should(HaveField("Links", And(ContainElement(alive.id), Not(ContainElement(dead.id)))))

	r.Expect(env.Client.Patch(t.Context(), r.controlPlane, mergePatch(t, setOrphan))).To(MatchError(ContainSubstring("exclude each other")))
}
