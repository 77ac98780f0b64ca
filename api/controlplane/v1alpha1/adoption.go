package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

// NodeUnmatchedReason means that the Node of an adopted member does not have its Machine's providerID.
const NodeUnmatchedReason = "NodeUnmatched"

// AdoptedCondition is true once the cluster in spec.adopt has been taken over and its Nodes match their Machines.
const AdoptedCondition = "Adopted"

// Adoption asks a control plane to take over a cluster that exists in Omni, and says how that cluster was found.
type Adoption struct {
	// clusterUUID is the cluster's UUID in Omni. Another cluster of the same name is not taken.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	ClusterUUID string `json:"clusterUUID,omitempty"`

	// marks are the ownership marks that the cluster's resources had. With any other mark on one of them,
	// someone has taken over since, and nothing is taken.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	Marks []shared.Mark `json:"marks,omitempty"`

	// trustPatch says that the cluster has Omnebula's patch with the connection's CA. Without it, only
	// machines that join later get that patch.
	// +optional
	TrustPatch bool `json:"trustPatch,omitempty"`

	// members are the cluster's machines. Nothing is taken over until each has its Machine.
	// +required
	// +listType=map
	// +listMapKey=machine
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=5000
	Members []AdoptedMember `json:"members,omitempty"`
}

// AdoptedMember is a machine that was in the cluster before its adoption.
type AdoptedMember struct {
	// machine is the name of the Machine.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Machine string `json:"machine,omitempty"`

	// id is the machine's ID in Omni.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	ID string `json:"id,omitempty"`

	// providerIDPatch says that the machine has Omnebula's patch that sets the kubelet's providerID. Without
	// it, the machine gets none, and an empty providerID is set on the Node itself.
	// +optional
	ProviderIDPatch bool `json:"providerIDPatch,omitempty"`

	// trustPatch says that the machine has a patch of its own with the connection's CA, as do those that joined
	// an adopted cluster.
	// +optional
	TrustPatch bool `json:"trustPatch,omitempty"`
}

// Member returns the adopted member that the named Machine stands for, or nil. The receiver may be nil.
func (a *Adoption) Member(machine string) *AdoptedMember {
	if a == nil {
		return nil
	}
	for i := range a.Members {
		if a.Members[i].Machine == machine {
			return &a.Members[i]
		}
	}
	return nil
}
