package v1alpha1

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	// DrainHook is on every Machine while spec.suspend or spec.deletePolicy.orphan is set. It keeps core from
	// draining a node that may not be leaving after all.
	DrainHook = clusterv1.PreDrainDeleteHookAnnotationPrefix + "/omnebula"

	// ProtectedLabel on a Cluster, with any value but "false", has the API server deny the deletion of the Cluster,
	// its OmniControlPlane, its MachineDeployments and its namespace. "false" on a MachineDeployment exempts that.
	ProtectedLabel = shared.KeyPrefix + "protected"

	// OrphanedAnnotation is put on a Cluster by a control plane that leaves it running. Core deletes the
	// infrastructure cluster only after the control plane, when the policy can no longer be read.
	OrphanedAnnotation = shared.KeyPrefix + "orphaned"

	// OrphanableLabel is "true" on the CRD of an infrastructure machine whose provider honours
	// deletePolicy.orphan.
	OrphanableLabel = shared.KeyPrefix + "orphanable"
)

// DeletePolicyAcceptedCondition is true while deleting the Cluster would do what spec.deletePolicy says.
const (
	DeletePolicyAcceptedCondition = "DeletePolicyAccepted"

	// DeletePolicyAcceptedReason means that every provider of the cluster honours the policy.
	DeletePolicyAcceptedReason = "Accepted"
	// ForeignInfrastructureReason means that a provider would destroy its machines in spite of orphan.
	ForeignInfrastructureReason = "ForeignInfrastructure"
)

// SuspendedCondition is true while spec.suspend is set.
const (
	SuspendedCondition = "Suspended"

	// SuspendedReason means that spec.suspend holds changes back. Synced has it too while some are pending.
	SuspendedReason = "Suspended"
	// NotSuspendedReason means that changes are sent as they are made.
	NotSuspendedReason = "NotSuspended"
)

// Policy says when the Omni cluster may be changed, and what becomes of it in the end.
type Policy struct {
	// suspend stages changes: nothing is sent to the Omni cluster, no machine joins or leaves it, and deleting it
	// waits. The Synced condition lists what is pending. Status and the kubeconfig are kept current.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// deletePolicy says what deletion does. Unset, the Omni cluster is deleted, VMs are destroyed, and other
	// machines are wiped. Add-ons have a deletionPolicy of their own, for when they are deleted themselves.
	// +optional
	DeletePolicy DeletePolicy `json:"deletePolicy,omitempty,omitzero"`
}

// DeletePolicy says what deletion does.
// +kubebuilder:validation:XValidation:rule="!(self.?orphan.orValue(false) && self.?destroyMachines.orValue(false))",message="orphan and destroyMachines exclude each other"
type DeletePolicy struct {
	// orphan leaves the Omni cluster and all its machines, VMs included, running when the Cluster is deleted.
	// Scaling down still destroys machines.
	// +optional
	Orphan bool `json:"orphan,omitempty"`

	// destroyMachines gives up on wiping a leaving machine that is not connected, and removes it from Omni, etcd
	// quorum permitting. Its disks keep their data. It applies to scaling down as well as to deleting the Cluster.
	// +optional
	DestroyMachines bool `json:"destroyMachines,omitempty"`
}
