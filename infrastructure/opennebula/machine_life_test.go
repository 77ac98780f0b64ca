package opennebula

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func TestReadyFollowsTheVM(t *testing.T) {
	r := newRig(t)
	r.cloud.Fail(sim.StepBoot, 1)
	m := r.addMachine("worker")
	r.await(m, "False VMFailed", "is BOOT_FAILURE: DEPLOY")
	id := *recordedID(m)
	r.Expect(r.cloud.RetryVM(id)).To(Succeed())
	r.awaitReady(m)

	r.Expect(r.cloud.PowerOffVM(id)).To(Succeed())
	r.await(m, "False VMNotRunning", "is POWEROFF; start it")
	r.Expect(m.Status.Initialization.Provisioned).To(HaveValue(BeTrue()))
	r.Expect(r.cloud.ResumeVM(id)).To(Succeed())
	r.awaitReady(m)

	r.cloud.tap.Down()
	r.await(m, "Unknown Unreachable")
	r.Expect(m.Status.Identity.Gone).To(BeFalse())
	r.cloud.tap.Clear()
	r.awaitReady(m)
}

func TestDestroyedVMIsNeverMadeAgain(t *testing.T) {
	r := newRig(t)
	m, id := r.runningMachine("worker")
	r.Expect(r.cloud.DestroyVM(id)).To(Succeed())
	r.await(m, "False VMGone")
	r.Expect(m.Status.Identity.Gone).To(BeTrue())
	r.Expect(m.Status.Addresses).To(BeEmpty())

	r.stop()
	r.start()
	r.awaitPolls(5)
	r.delete(m)
	r.awaitRemoval(m)
	r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
}

func TestSettledObjectsAreNotWritten(t *testing.T) {
	r := newRig(t)
	m, _ := r.runningMachine("worker")
	infra := &infrav1.OpenNebulaCluster{ObjectMeta: r.meta("prod")}
	r.awaitReady(infra)
	r.Expect(infra.Status.Initialization.Provisioned).To(HaveValue(BeTrue()))
	r.Expect(m.Status.Conditions).To(HaveEach(HaveField("ObservedGeneration", m.Generation)))
	versions := []string{m.ResourceVersion, infra.ResourceVersion}

	r.cloud.tap.ResetCounts()
	r.awaitPolls(5)
	r.Expect(r.cloud.tap.Counts()).To(HaveLen(1), "an idle poll is one call")
	r.stop()
	r.start()
	r.awaitPolls(8)
	r.Expect(r.unsharedCalls()).To(BeEmpty())
	r.Expect(r.refresh(m)).To(Succeed())
	r.Expect(r.refresh(infra)).To(Succeed())
	r.Expect([]string{m.ResourceVersion, infra.ResourceVersion}).To(Equal(versions))
}

func TestSameNamesInTwoNamespacesShareNothing(t *testing.T) {
	a := newRig(t)
	b := startRig(t, func(r *rig) { r.cloud = a.cloud })
	first, firstID := a.runningMachine("worker")
	second, secondID := b.runningMachine("worker")
	a.Expect(firstID).NotTo(Equal(secondID))
	a.Expect(first.Status.Identity.UUID).NotTo(Equal(second.Status.Identity.UUID))

	a.delete(first)
	a.awaitRemoval(first)
	b.awaitReady(second)
	a.Expect(a.cloud.VMs()).To(HaveExactElements(HaveField("ID", secondID)))
}

func TestMoveKeepsTheVM(t *testing.T) {
	r := newRig(t)
	m, id := r.runningMachine("worker")
	moved := &infrav1.OpenNebulaMachine{Spec: *m.Spec.DeepCopy(), ObjectMeta: r.meta("worker")}
	moved.Annotations, moved.OwnerReferences, moved.Finalizers = m.DeepCopy().Annotations, m.DeepCopy().OwnerReferences, m.DeepCopy().Finalizers

	r.patch(m, `{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`)
	r.delete(m)
	r.awaitPolls(5)
	r.patch(m, `{"metadata":{"finalizers":null}}`)
	r.awaitRemoval(m)

	r.create(moved)
	r.awaitReady(moved)
	r.Expect(r.cloud.VMs()).To(HaveExactElements(And(HaveField("ID", id), HaveField("UUID", moved.Status.Identity.UUID))))
	r.Expect(r.cloud.tap.Counts().Writes().Total()).To(Equal(1))
}

func TestNothingRemoteHappensWhilePaused(t *testing.T) {
	r := newRig(t)
	old, id := r.runningMachine("old")
	awaitPaused := func(m *infrav1.OpenNebulaMachine) {
		r.Eventually(func() bool { return r.refresh(m) == nil && conditions.IsTrue(m, clusterv1.PausedCondition) }).Should(BeTrue())
	}
	r.patch(r.cluster, `{"spec":{"paused":true}}`)
	awaitPaused(old)
	r.delete(old)
	young := r.addMachine("young")
	awaitPaused(young)
	r.awaitPolls(5)
	r.Expect(r.cloud.VMs()).To(HaveExactElements(And(HaveField("ID", id), HaveField("State", "RUNNING"))))

	r.patch(r.cluster, `{"spec":{"paused":false}}`)
	r.awaitRemoval(old)
	r.awaitReady(young)
}

func TestPrivateCA(t *testing.T) {
	r := newRig(t)
	server := httptest.NewTLSServer(r.cloud.Simulator)
	t.Cleanup(server.Close)
	conn := r.connection("tls", server.URL)
	r.create(conn)
	m := r.addMachine("worker", func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) {
		m.Spec.ConnectionRef = &shared.LocalReference{Name: "tls"}
	})
	r.await(m, "False Unreachable", "spec.ca")

	r.await(conn, "False Unreachable")
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	r.patch(conn, fmt.Sprintf(`{"spec":{"ca":%q}}`, ca))
	r.awaitReady(m)
}

func TestClusterWaitsForItsConnection(t *testing.T) {
	r := newRig(t)
	infra := &infrav1.OpenNebulaCluster{ObjectMeta: r.meta("early"), Spec: infrav1.OpenNebulaClusterSpec{ConnectionRef: shared.LocalReference{Name: "late"}}}
	external := infra.DeepCopy()
	external.Name = "external"
	metav1.SetMetaDataAnnotation(&external.ObjectMeta, clusterv1.ManagedByAnnotation, "someone")
	r.create(external, infra)
	r.await(infra, "False ConnectionNotFound", "late")
	r.Expect(infra.Status.Initialization.Provisioned).To(BeNil())

	r.create(r.connection("late", r.cloud.url))
	r.awaitReady(infra)
	r.Expect(infra.Status.Initialization.Provisioned).To(HaveValue(BeTrue()))
	r.Expect(r.refresh(external)).To(Succeed())
	r.Expect(external.Status).To(BeZero())
}
