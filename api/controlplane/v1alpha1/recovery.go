package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

const (
	// HistoryAnnotation holds a Cluster's latest changes, as versioned JSON. The control-plane provider writes it.
	HistoryAnnotation = shared.KeyPrefix + "history"

	// RecoverAnnotation on a Cluster names failed Machines to replace and strays to remove from Omni, as versioned JSON.
	// The control plane checks each of them again, acts once, and removes the annotation.
	RecoverAnnotation = shared.KeyPrefix + "recover"

	// MaxStrays is the most strays that a status lists.
	MaxStrays = 100
)

// Stray is a member of the Omni cluster that no Machine accounts for.
type Stray struct {
	// id is the machine's ID in Omni.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id,omitempty"`

	// controlPlane is true if it belongs to the control plane.
	// +optional
	ControlPlane bool `json:"controlPlane,omitempty"`

	// connected is true if Omni can reach it.
	// +optional
	Connected bool `json:"connected,omitempty"`

	// leaving is true if it has been taken out of its set, and Omni has yet to wipe it.
	// +optional
	Leaving bool `json:"leaving,omitempty"`

	// keptBecause says why it could not be removed at present, such as etcd's quorum.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	KeptBecause string `json:"keptBecause,omitempty"`
}
