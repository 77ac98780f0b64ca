package v1alpha1

import clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

// MachineTemplate describes the control plane's Machines.
type MachineTemplate struct {
	// metadata holds labels and annotations for the Machines. A change reaches them without a rollout.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec describes the Machines.
	// +required
	Spec MachineTemplateSpec `json:"spec,omitempty,omitzero"`
}

// MachineTemplateSpec describes the control plane's Machines.
type MachineTemplateSpec struct {
	// infrastructureRef names the template of the infrastructure machines. Naming another replaces them.
	// +required
	InfrastructureRef clusterv1.ContractVersionedObjectReference `json:"infrastructureRef,omitempty,omitzero"`

	MachineSettings `json:",inline"`
}

// MachineSettings reach the control plane's Machines without a rollout.
type MachineSettings struct {
	// readinessGates are further conditions that must be true for a Machine to be Ready.
	// +optional
	// +listType=map
	// +listMapKey=conditionType
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	ReadinessGates []clusterv1.MachineReadinessGate `json:"readinessGates,omitempty"`

	// taints are kept on the Nodes by Cluster API, if its MachineTaintPropagation feature is on.
	// +optional
	// +listType=map
	// +listMapKey=key
	// +listMapKey=effect
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Taints []clusterv1.MachineTaint `json:"taints,omitempty"`

	// deletion holds the time-outs for draining and deleting a Machine's Node.
	// +optional
	Deletion clusterv1.MachineDeletionSpec `json:"deletion,omitempty,omitzero"`
}
