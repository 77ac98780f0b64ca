package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OpenNebulaMachineTemplateResource is what each new OpenNebulaMachine starts from.
type OpenNebulaMachineTemplateResource struct {
	// metadata holds labels and annotations for each new OpenNebulaMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the spec of each new OpenNebulaMachine.
	// +required
	Spec OpenNebulaMachineSettings `json:"spec"`
}

// OpenNebulaMachineTemplateSpec is the content of an OpenNebulaMachineTemplate.
type OpenNebulaMachineTemplateSpec struct {
	// template is what each new OpenNebulaMachine starts from.
	// +required
	Template OpenNebulaMachineTemplateResource `json:"template"`
}

// CapacityKnownCondition is true while an OpenNebulaMachineTemplate's status describes the machines that it makes.
// It is also the reason of the true condition.
const CapacityKnownCondition = "CapacityKnown"

// NodeInfo is what the cluster autoscaler assumes of a Node that does not exist yet.
//
// +kubebuilder:validation:MinProperties=1
type NodeInfo struct {
	// architecture is the processor's, as in the label kubernetes.io/arch.
	// +optional
	// +kubebuilder:validation:Enum=amd64;arm64;s390x;ppc64le
	Architecture string `json:"architecture,omitempty"`

	// operatingSystem is the guest's, as in the label kubernetes.io/os.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	OperatingSystem string `json:"operatingSystem,omitempty"`
}

// OpenNebulaMachineTemplateStatus lets the cluster autoscaler scale a pool from zero.
type OpenNebulaMachineTemplateStatus struct {
	// conditions are CapacityKnown.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// capacity is what one machine has: cpu, memory and, where known, ephemeral-storage and GPUs.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// nodeInfo is a machine's architecture and operating system.
	// +optional
	NodeInfo NodeInfo `json:"nodeInfo,omitempty,omitzero"`
}

// OpenNebulaMachineTemplate describes the VMs of a MachineDeployment or a control plane.
// It can be edited; an edit reaches new machines only.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=onemt
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=".spec.template.spec.image.name"
// +kubebuilder:printcolumn:name="VCPU",type=string,JSONPath=".status.capacity.cpu"
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=".status.capacity.memory"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenNebulaMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec OpenNebulaMachineTemplateSpec `json:"spec"`

	// status describes the machines that the template makes.
	// +optional
	Status OpenNebulaMachineTemplateStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the status conditions.
func (t *OpenNebulaMachineTemplate) GetConditions() []metav1.Condition { return t.Status.Conditions }

// SetConditions replaces the status conditions.
func (t *OpenNebulaMachineTemplate) SetConditions(conditions []metav1.Condition) {
	t.Status.Conditions = conditions
}

// OpenNebulaMachineTemplateList is a list of OpenNebulaMachineTemplate objects.
//
// +kubebuilder:object:root=true
type OpenNebulaMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenNebulaMachineTemplate `json:"items"`
}
