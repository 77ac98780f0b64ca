package v1alpha1

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	// VMGroupAnnotation is on an OpenNebulaCluster for as long as it may have a VM group.
	VMGroupAnnotation = shared.KeyPrefix + "vm-group"

	// HostSlotAnnotation holds a control-plane machine's place in its cluster's VM group, as <group ID>/<slot>.
	HostSlotAnnotation = shared.KeyPrefix + "host-slot"
)

// Reasons of the Ready condition that concern placement.
const (
	// UnknownFailureDomainReason means that the Machine names a failure domain that its cluster does not declare.
	UnknownFailureDomainReason = "UnknownFailureDomain"
	// InvalidRequirementsReason means that a scheduling expression cannot be combined with others.
	InvalidRequirementsReason = "InvalidRequirements"
	// WaitingForVMGroupReason means that the VM group for anti-affinity is not there, or not surely gone.
	WaitingForVMGroupReason = "WaitingForVMGroup"
)

// OpenNebulaPlacement says where a cluster's VMs may run.
type OpenNebulaPlacement struct {
	// failureDomains are groups of hosts that fail independently. The control plane spreads over them, and a
	// MachineDeployment can name one. A change reaches new machines only.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []OpenNebulaFailureDomain `json:"failureDomains,omitempty"`

	// controlPlaneAntiAffinity keeps control-plane VMs on different hosts, through a VM group.
	// When unset, they may share a host.
	// +optional
	ControlPlaneAntiAffinity OpenNebulaAntiAffinity `json:"controlPlaneAntiAffinity,omitempty,omitzero"`
}

// OpenNebulaFailureDomain selects hosts. A host must meet all of clusterID, hosts and requirements that are set.
//
// +kubebuilder:validation:XValidation:rule="has(self.clusterID) || has(self.hosts) || has(self.requirements)",message="set clusterID, hosts or requirements"
type OpenNebulaFailureDomain struct {
	// name is what a Machine's spec.failureDomain refers to. It has the form of a label value.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`
	Name string `json:"name"`

	// controlPlane says whether control-plane machines are spread to this domain. The default is true.
	// +optional
	ControlPlane *bool `json:"controlPlane,omitempty"`

	// clusterID selects the hosts of one OpenNebula cluster.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ClusterID *int32 `json:"clusterID,omitempty"`

	// hosts selects hosts by their exact names. For wildcards, use requirements.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=128
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z0-9._@-]+$`
	Hosts []string `json:"hosts,omitempty"`

	// requirements selects hosts by an expression of OpenNebula's scheduler, such as RACK = "a".
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Pattern=`\S`
	Requirements string `json:"requirements,omitempty"`
}

// OpenNebulaAntiAffinity says how far machines are spread.
type OpenNebulaAntiAffinity struct {
	// hosts is how many hosts the control plane can count on, which OpenNebula does not tell a tenant. Members get
	// a host each until that many are in use, and share them evenly beyond that. In a rollout, a replacement may
	// share a host with the member that it replaces. A change reaches new machines only, except that 1 removes
	// the VM group at once.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	Hosts int32 `json:"hosts,omitempty"`
}

// OpenNebulaPlacementStatus tells Cluster API where machines can be placed.
type OpenNebulaPlacementStatus struct {
	// failureDomains are those of the spec, in the form that Cluster API reads.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`
}
