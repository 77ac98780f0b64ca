package opennebula

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/record"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

const (
	allocateDocument = "one.document.allocate"
	updateDocument   = "one.document.update"
)

// recordRig is a cluster of one control-plane machine, on which core has reported.
type recordRig struct {
	*rig
	infra        *infrav1.OpenNebulaCluster
	controlPlane client.Object
	member       *infrav1.OpenNebulaMachine
}

func withRecord(r *rig) *recordRig {
	rr := &recordRig{rig: r, infra: &infrav1.OpenNebulaCluster{ObjectMeta: r.meta("prod")}, controlPlane: r.underTalos()}
	r.patch(rr.controlPlane, `{"spec":{"replicas":1}}`)
	rr.member = r.addMachine("cp-0", func(m *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) {
		m.Labels[clusterv1.MachineControlPlaneLabel], machine.Labels[clusterv1.MachineControlPlaneLabel] = "", ""
	})
	r.awaitReady(rr.member)
	r.patchStatus(&clusterv1.Machine{ObjectMeta: r.meta("cp-0")}, `{"nodeRef":{"name":"cp-0"}}`)
	r.Eventually(func() bool {
		return r.refresh(rr.member) == nil && conditions.IsTrue(rr.member, infrav1.BootstrapDataBlankedCondition)
	}).Should(BeTrue())
	r.cloud.tap.ResetCounts()
	rr.reportAsCore("True")
	return rr
}

func (r *rig) patchStatus(obj client.Object, status string) {
	r.t.Helper()
	r.Expect(env.Client.Status().Patch(r.t.Context(), obj, client.RawPatch("application/merge-patch+json", []byte(`{"status":`+status+`}`)))).To(Succeed())
}

func (r *recordRig) reportAsCore(available string) {
	condition := `{"type":%q,"status":"` + available + `","reason":"Is` + available + `","message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}`
	r.patchStatus(r.cluster, fmt.Sprintf(`{"initialization":{"controlPlaneInitialized":true,"infrastructureProvisioned":true},"conditions":[`+condition+`,`+condition+`]}`,
		clusterv1.ClusterAvailableCondition, clusterv1.ClusterControlPlaneAvailableCondition))
}

func (r *recordRig) documents() []one.Document {
	documents, err := one.VisibleDocuments(r.t.Context(), connection.Settings{Endpoint: r.cloud.directURL, Credential: sim.TenantAuth}, record.DocumentType)
	r.Expect(err).NotTo(HaveOccurred())
	return documents
}

// awaitRecord waits until there is exactly one record, and it has the value.
func (r *recordRig) awaitRecord(field string, value any) (content record.Record) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		documents := r.documents()
		g.Expect(documents).To(HaveLen(1))
		var err error
		content, err = record.Decode(documents[0].Body())
		g.Expect(content, err).To(HaveField(field, value))
	}).Should(Succeed())
	return content
}

func (r *recordRig) awaitRecorded(reason string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		g.Expect(r.refresh(r.infra)).To(Succeed())
		g.Expect(conditions.GetReason(r.infra, infrav1.RecordedCondition)).To(Equal(reason))
	}).Should(Succeed())
}

func TestRecordFollowsItsClusterAndGoesWithIt(t *testing.T) {
	r := withRecord(newRig(t))
	r.Expect(r.awaitRecord("State", record.Running).Summary).To(Equal(record.Summary{
		Name: "prod", Namespace: r.namespace, State: record.Running, KubernetesVersion: "v1.34.3", TalosVersion: "v1.13.0",
		Networks: []string{sim.PrivateNetwork}, Groups: []record.Group{{Name: "cp", Role: record.ControlPlane, Size: 1}},
		ControlPlaneVMs: []int{*recordedID(r.member)},
	}))
	r.awaitRecorded(infrav1.RecordedReason)

	r.cloud.tap.ResetCounts()
	r.awaitPolls(8)
	r.Expect(r.cloud.tap.Counts()).To(HaveLen(1), "a settled record costs nothing but the shared list")

	r.Expect(r.cloud.PowerOffVM(*recordedID(r.member))).To(Succeed())
	r.Expect(r.awaitRecord("State", record.Warning).History).To(HaveExactElements(
		HaveField("State", record.Running), HaveField("Change", infrav1.VMNotRunningReason)))

	r.byHand("one.document.delete", r.documents()[0].ID)
	r.Expect(r.cloud.ResumeVM(*recordedID(r.member))).To(Succeed())
	r.awaitRecord("State", record.Running)

	r.patch(r.cluster, `{"metadata":{"finalizers":["example.com/core"]}}`)
	r.delete(r.cluster, r.infra)
	r.awaitRecord("State", record.Deprovisioning)
	r.remove(r.member)
	r.awaitRemoval(r.infra)
	r.Expect(r.documents()).To(BeEmpty())
}

func TestLostRepliesAndARestartGiveOneRecord(t *testing.T) {
	base := newRig(t)
	base.cloud.tap.LoseReplies(tap.Loss{Methods: []string{allocateDocument}, Count: 1, ThenDown: true})
	r := withRecord(base)
	r.Eventually(r.cloud.tap.RepliesToLose).Should(BeZero())
	r.stop()
	r.cloud.tap.Clear()
	r.cloud.tap.LoseReplies(tap.Loss{Methods: []string{updateDocument}, Count: 1})
	r.start()
	r.awaitRecorded(infrav1.RecordedReason)

	r.patch(r.controlPlane, `{"spec":{"replicas":3}}`)
	r.awaitRecord("State", record.Scaling)
	r.awaitPolls(3)
	r.awaitRecorded(infrav1.RecordedReason)
	r.Expect(r.cloud.tap.Counts().Writes()).To(Equal(tap.Counts{allocateDocument: 1, updateDocument: 1}))
}

func TestRecordIsWrittenAtABoundedRate(t *testing.T) {
	r := withRecord(newRig(t, func(r *rig) { r.timing.SlowestRetry = never }))
	r.awaitRecord("State", record.Running)
	for range recordBurst / 2 {
		r.reportAsCore("False")
		r.awaitRecord("State", record.Warning)
		r.reportAsCore("True")
		r.awaitRecord("State", record.Running)
	}
	r.reportAsCore("False")
	r.awaitRecorded(infrav1.RecordPendingReason)
	r.Expect(r.cloud.tap.Counts()).To(HaveKeyWithValue(updateDocument, recordBurst))
}

func TestMoveWritesNoRecord(t *testing.T) {
	r := withRecord(newRig(t, func(r *rig) { r.timing.SlowestRetry = never }))
	created := r.awaitRecord("State", record.Running).Created
	r.awaitRecorded(infrav1.RecordedReason)
	r.stop()
	r.cloud.tap.ResetCounts()

	// As clusterctl move does it, with this namespace as the target too.
	r.Eventually(func() time.Duration { return time.Since(created) }).Should(BeNumerically(">", time.Second), "timestamps have whole seconds")
	moved := &infrav1.OpenNebulaCluster{ObjectMeta: r.meta("prod"), Spec: r.infra.Spec}
	moved.Finalizers = r.infra.Finalizers
	r.patch(r.infra, `{"metadata":{"finalizers":null}}`)
	r.remove(r.cluster, r.infra)
	r.cluster, r.infra = &clusterv1.Cluster{ObjectMeta: r.meta("prod"), Spec: r.cluster.Spec}, moved
	r.create(r.cluster, r.infra)
	machine := &clusterv1.Machine{ObjectMeta: r.meta("cp-0")}
	r.patchStatus(machine, `{"nodeRef":null,"phase":"Provisioned"}`)
	r.start()
	r.reportAsCore("False")
	r.awaitRecorded(infrav1.RecordedReason)
	r.patchStatus(machine, `{"nodeRef":{"name":"cp-0"}}`)
	r.awaitPolls(2)
	r.reportAsCore("True")
	r.awaitPolls(2)
	r.Expect(r.cloud.tap.Counts().Writes()).To(BeEmpty())

	r.patch(r.controlPlane, `{"spec":{"replicas":3}}`)
	r.reportAsCore("Unknown")
	r.Expect(r.awaitRecord("State", record.Scaling).Created).To(Equal(created))
}

func TestOrphansRecordSaysSoAndPassesToTheNextOwner(t *testing.T) {
	r := withRecord(newRig(t))
	r.awaitRecord("State", record.Running)
	r.patch(r.cluster, `{"metadata":{"annotations":{"`+controlplanev1.OrphanedAnnotation+`":"true"}}}`)
	r.remove(r.infra)
	r.Expect(r.awaitRecord("Management", record.Orphaned).State).To(Equal(record.Running))

	r.patch(r.cluster, `{"metadata":{"annotations":null}}`)
	r.infra = &infrav1.OpenNebulaCluster{ObjectMeta: r.meta("prod"), Spec: infrav1.OpenNebulaClusterSpec{ConnectionRef: r.infra.Spec.ConnectionRef}}
	r.create(r.infra)
	r.Expect(r.awaitRecord("Management", BeEmpty()).History).To(HaveLen(3))
	r.remove(r.member, r.infra)
	r.Expect(r.documents()).To(BeEmpty())
}

func TestRecordOfAnotherReleaseIsLeftAlone(t *testing.T) {
	r := withRecord(newRig(t))
	r.awaitRecord("State", record.Running)
	r.stop()
	const future, merge = `{"formatVersion":2}`, 1
	r.byHand(updateDocument, r.documents()[0].ID, "<T><BODY>"+future+"</BODY></T>", merge)
	r.start()
	r.awaitRecorded(infrav1.RecordFormatUnknownReason)
	r.Expect(r.documents()).To(ConsistOf(HaveField("Body()", future)))
}

func TestClusterWorksWithoutTheRightToCreateDocuments(t *testing.T) {
	base := newRig(t, func(r *rig) { r.timing.SlowestRetry = never })
	base.Expect(base.cloud.AllowCreate("tenant", "DOCUMENT", false)).To(Succeed())
	r := withRecord(base)
	r.awaitRecorded(infrav1.NotAuthorizedReason)
	r.Expect(conditions.Get(r.infra, clusterv1.ReadyCondition)).To(HaveField("Status", metav1.ConditionTrue))
	r.reportAsCore("False")
	r.awaitPolls(3)
	r.Expect(r.cloud.tap.Counts()).To(HaveKeyWithValue(allocateDocument, 1))

	r.remove(r.member)
	r.cloud.tap.Down()
	r.remove(r.infra)
}
