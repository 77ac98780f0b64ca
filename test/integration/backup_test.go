package integration_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

const backedUp = controlplanev1.BackedUpCondition

func (r *rig) snapshots() (names []string) {
	r.t.Helper()
	backups, err := safe.StateListAll[*omnires.EtcdBackup](r.t.Context(), r.omni.State())
	r.must(err)
	for backup := range backups.All() {
		names = append(names, backup.TypedSpec().Value.GetSnapshot())
	}
	return names
}

func (r *rig) awaitBackups(count int) {
	r.t.Helper()
	r.Eventually(r.snapshots).Should(HaveLen(count))
	r.Eventually(func() (controlplanev1.BackupStatus, error) {
		err := r.refresh(r.controlPlane)
		return r.controlPlane.Status.Backup, err
	}).Should(And(HaveField("Snapshot", r.snapshots()[count-1]), HaveField("ClusterUUID", r.inventory().Clusters[0].UUID)))
	r.await(r.controlPlane, backedUp, "True")
	r.awaitPass()
	r.Consistently(r.snapshots).WithTimeout(2 * time.Second).Should(HaveLen(count))
}

func TestEachBackupRequestIsAnsweredOnce(t *testing.T) {
	r := runningRig(t)
	r.await(r.controlPlane, backedUp, "False NoBackup")
	r.omni.LoseReplies("Create", 1)
	r.patch(r.controlPlane, "spec: {backupRequest: first}")
	r.awaitBackups(1)

	// The manager stops before it has recorded the request.
	r.patch(r.controlPlane, "metadata: {annotations: {%s: null}}", controlplanev1.BackupRequestAnnotation)
	r.awaitBackups(1)

	// A move drops the status, and a restart of Omni the request.
	r.must(r.omni.State().Destroy(t.Context(), omnires.NewEtcdManualBackup(r.omniCluster).Metadata()))
	r.must(env.Client.Status().Patch(t.Context(), r.controlPlane, mergePatch(t, "status: null")))
	r.awaitBackups(1)

	r.patch(r.controlPlane, `spec: {backupRequest: "second\n", suspend: true}`)
	r.await(r.controlPlane, backedUp, "False Pending", "spec.suspend")
	r.patch(r.controlPlane, "spec: {suspend: false}")
	r.awaitBackups(2)
}

func TestFailedBackupIsReportedAndKeepsTheLastGoodOne(t *testing.T) {
	r := newRig(t)
	r.controlPlane.Spec.BackupRequest = "from-the-start"
	r.apply()
	r.awaitBackups(1)
	good := r.controlPlane.Status.Backup

	r.must(r.fleet.SetHung(r.controlPlaneNodes()[0].id, true))
	r.await(r.controlPlane, controlplanev1.EtcdHealthyCondition, "False")
	r.patch(r.controlPlane, "spec: {backupRequest: doomed}")
	r.await(r.controlPlane, backedUp, "False Failed", "etcd does not answer")
	r.Expect(r.controlPlane.Status.Backup).To(Equal(good))
}

func TestRestoreFromAnUnknownBackupMakesNoEmptyCluster(t *testing.T) {
	const unknown = "6F1C1D52-8A0E-4C0B-9D53-3F2B7A1E9C44"
	r := newRig(t)
	r.controlPlane.Spec.BootstrapSpec = controlplanev1.BootstrapSpec{ClusterUUID: unknown, Snapshot: "FFFFFFFF9A99FBFD.snapshot"}
	r.apply()
	r.await(r.controlPlane, synced, "False Refused", strings.ToLower(unknown))
	r.awaitPass()
	r.Expect(r.controlPlaneNodes()).To(BeEmpty())

	r.delete(r.controlPlane)
	r.awaitRemoval(r.controlPlane)
	r.expectEmptyOmni()
}
