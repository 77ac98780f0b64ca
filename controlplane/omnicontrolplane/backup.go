package omnicontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/protobuf/types/known/timestamppb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/progress"
)

// Annotations on the one EtcdManualBackup that Omni has for a cluster's name. It outlives the cluster.
const (
	// requestAnnotation holds the cluster's UUID and the quoted spec.backupRequest.
	requestAnnotation = controlplanev1.BackupRequestAnnotation
	// afterAnnotation holds the time of Omni's last attempt before the request. The request is answered when
	// that changes, so our clock is never compared with Omni's.
	afterAnnotation = shared.KeyPrefix + "after-attempt"
)

// keepBackups sends a new backup request, and keeps status.backup and the BackedUp condition.
func (r *reconciler) keepBackups(ctx context.Context, p *pass, session *omni.Session) error {
	outcome := cmp.Or(r.requestBackup(ctx, p, session), recordLastBackup(ctx, p, session))
	if outcome == nil {
		outcome = backupVerdict(p, session)
	}
	progress.Report(p.controlPlane, controlplanev1.BackedUpCondition, controlplanev1.BackedUpReason, outcome)
	return outcome
}

// requestBackup sends each request once. Until the control plane has recorded that, the request in Omni says so.
func (r *reconciler) requestBackup(ctx context.Context, p *pass, session *omni.Session) error {
	controlPlane := p.controlPlane
	request := controlPlane.Spec.BackupRequest
	if request == "" || request == controlPlane.Annotations[controlplanev1.BackupRequestAnnotation] {
		return nil
	}
	if hold := holdOn(p); hold != nil {
		return progress.Waitf(controlplanev1.BackupPendingReason, "%s", hold.Message)
	}
	if initialized := ptr.Deref(controlPlane.Status.Initialization.ControlPlaneInitialized, false); !initialized || p.remote.uuid == "" {
		return progress.Waitf(controlplanev1.BackupPendingReason, "waiting for the cluster to come up")
	}
	changes, err := manualBackupChanges(ctx, p, session, r.clock.Now())
	if err == nil {
		err = r.write(ctx, p, session, changes)
	}
	if err == nil {
		metav1.SetMetaDataAnnotation(&controlPlane.ObjectMeta, controlplanev1.BackupRequestAnnotation, request)
	}
	return err
}

// manualBackupChanges asks Omni itself, since the cache may lack a write whose reply was lost.
func manualBackupChanges(ctx context.Context, p *pass, session *omni.Session, now time.Time) ([]omnitemplate.Change, error) {
	verb := omnitemplate.Update
	manual, err := safe.StateGetByID[*omnires.EtcdManualBackup](ctx, session.State, p.owner.Cluster)
	switch {
	case state.IsNotFoundError(err):
		verb, manual = omnitemplate.Create, omnires.NewEtcdManualBackup(p.owner.Cluster)
	case err != nil:
		return nil, fmt.Errorf("reading the last backup request: %s", omni.Words(err))
	case annotationOf(manual, requestAnnotation) == requestKey(p):
		return nil, nil
	}
	manual.Metadata().Annotations().Set(requestAnnotation, requestKey(p))
	manual.Metadata().Annotations().Set(afterAnnotation, lastAttempt(backupStatus(p, session)))
	manual.TypedSpec().Value.BackupAt = timestamppb.New(now)
	return []omnitemplate.Change{{Verb: verb, Resource: manual}}, nil
}

// recordLastBackup lists the snapshots only when there is a new one: Omni reads that list from its backup store.
func recordLastBackup(ctx context.Context, p *pass, session *omni.Session) error {
	recorded := &p.controlPlane.Status.Backup
	if p.remote.uuid != "" && p.remote.uuid != recorded.ClusterUUID {
		*recorded = controlplanev1.BackupStatus{}
	}
	taken := backupStatus(p, session).GetLastBackupTime()
	if taken == nil || p.remote.uuid == "" || taken.GetSeconds() == recorded.Time.Unix() {
		return nil
	}
	snapshot, err := session.LatestSnapshot(ctx, p.owner.Cluster)
	if err != nil {
		return err
	}
	*recorded = controlplanev1.BackupStatus{ClusterUUID: p.remote.uuid, Snapshot: snapshot, Time: metav1.Unix(taken.GetSeconds(), 0)}
	return nil
}

func backupVerdict(p *pass, remote omni.Reader) error {
	status, manual := backupStatus(p, remote), omni.Get[*omnires.EtcdManualBackup](remote, p.owner.Cluster)
	unanswered := manual != nil && annotationOf(manual, requestAnnotation) == requestKey(p) && annotationOf(manual, afterAnnotation) == lastAttempt(status)
	switch {
	case unanswered || status.GetStatus() == specs.EtcdBackupStatusSpec_Running:
		return progress.Waitf(controlplanev1.BackupPendingReason, "waiting for Omni to take the backup; it takes none unless it has a backup store")
	case status.GetStatus() == specs.EtcdBackupStatusSpec_Error:
		return progress.Waitf(controlplanev1.BackupFailedReason, "Omni says: %s; set spec.backupRequest to a new value to try again", status.GetError())
	case p.controlPlane.Status.Backup.Time.IsZero():
		return progress.Waitf(controlplanev1.NoBackupReason, "Omni reports no etcd backup; set spec.features.backupConfiguration or spec.backupRequest to have one")
	default:
		return nil
	}
}

// backupStatus returns nil, whose getters work, if Omni has none for our cluster.
func backupStatus(p *pass, remote omni.Reader) *specs.EtcdBackupStatusSpec {
	if status := omni.Get[*omnires.EtcdBackupStatus](remote, p.owner.Cluster); status != nil && p.remote.exists {
		return status.TypedSpec().Value
	}
	return nil
}

func lastAttempt(status *specs.EtcdBackupStatusSpec) string {
	return status.GetLastBackupAttempt().AsTime().Format(time.RFC3339Nano)
}

func requestKey(p *pass) string {
	return fmt.Sprintf("%s %q", p.remote.uuid, p.controlPlane.Spec.BackupRequest)
}

func annotationOf(res resource.Resource, key string) string {
	value, _ := res.Metadata().Annotations().Get(key)
	return value
}
