package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

// BackupRequestAnnotation records, on an OmniControlPlane, the last spec.backupRequest that Omni was given.
// It is not in the status, which a move drops.
const BackupRequestAnnotation = shared.KeyPrefix + "backup-request"

// BackedUpCondition is true if Omni's last attempt at an etcd backup succeeded, and none is waiting to be taken.
const (
	BackedUpCondition = "BackedUp"

	// BackedUpReason means that status.backup names a snapshot.
	BackedUpReason = "BackedUp"
	// NoBackupReason means that Omni reports no backup of the cluster.
	NoBackupReason = "NoBackup"
	// BackupPendingReason means that a backup is asked for or under way.
	BackupPendingReason = "Pending"
	// BackupFailedReason means that the last attempt failed; the message has Omni's words.
	BackupFailedReason = "Failed"
)

// BootstrapSpec names the etcd backup that a new cluster starts from.
type BootstrapSpec struct {
	// clusterUUID is the UUID of the cluster that was backed up, from its status.backup.clusterUUID.
	// +required
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`
	ClusterUUID string `json:"clusterUUID,omitempty"`

	// snapshot is the backup's name, such as FFFFFFFF9A99FBFD.snapshot, from status.backup.snapshot.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._-]*$`
	Snapshot string `json:"snapshot,omitempty"`
}

// BackupStatus describes the last etcd backup that succeeded, whether scheduled or requested.
type BackupStatus struct {
	// clusterUUID is what a restore needs as bootstrapSpec.clusterUUID.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ClusterUUID string `json:"clusterUUID,omitempty"`

	// snapshot is what a restore needs as bootstrapSpec.snapshot.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Snapshot string `json:"snapshot,omitempty"`

	// time is when the backup was taken.
	// +optional
	Time metav1.Time `json:"time,omitempty,omitzero"`
}
