package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OpenCHAMIMachineTemplateResource is what each new OpenCHAMIMachine starts from.
type OpenCHAMIMachineTemplateResource struct {
	// metadata holds labels and annotations for each new OpenCHAMIMachine.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the spec of each new OpenCHAMIMachine.
	// +required
	Spec OpenCHAMIMachineSettings `json:"spec"`
}

// OpenCHAMIMachineTemplateSpec is the content of an OpenCHAMIMachineTemplate.
type OpenCHAMIMachineTemplateSpec struct {
	// template is what each new OpenCHAMIMachine starts from.
	// +required
	Template OpenCHAMIMachineTemplateResource `json:"template"`
}

// OpenCHAMIMachineTemplate describes the bare-metal nodes of a MachineDeployment or a control plane.
// It can be edited; an edit reaches new machines only.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=ochmt
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name="Groups",type=string,JSONPath=".spec.template.spec.nodeSelector.groups"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenCHAMIMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec OpenCHAMIMachineTemplateSpec `json:"spec"`
}

// OpenCHAMIMachineTemplateList is a list of OpenCHAMIMachineTemplate objects.
//
// +kubebuilder:object:root=true
type OpenCHAMIMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenCHAMIMachineTemplate `json:"items"`
}
