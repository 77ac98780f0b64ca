package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OmniMachineTemplateResource is what each new OmniMachine starts from.
type OmniMachineTemplateResource struct {
	// metadata holds labels and annotations for each new OmniMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the spec of each new OmniMachine.
	// +required
	Spec OmniMachineSettings `json:"spec"`
}

// OmniMachineTemplateSpec is the content of an OmniMachineTemplate.
type OmniMachineTemplateSpec struct {
	// template is what each new OmniMachine starts from.
	// +required
	Template OmniMachineTemplateResource `json:"template"`
}

// OmniMachineTemplate describes the registered hosts of a MachineDeployment or a control plane.
// It can be edited; an edit reaches new machines only.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name="Class",type=string,JSONPath=".spec.template.spec.machineClass"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OmniMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec OmniMachineTemplateSpec `json:"spec"`
}

// OmniMachineTemplateList is a list of OmniMachineTemplate objects.
//
// +kubebuilder:object:root=true
type OmniMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OmniMachineTemplate `json:"items"`
}
