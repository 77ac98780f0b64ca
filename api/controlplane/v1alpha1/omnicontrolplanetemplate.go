package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OmniControlPlaneTemplateSpec is the desired state of an OmniControlPlaneTemplate.
type OmniControlPlaneTemplateSpec struct {
	// template is what a Cluster's OmniControlPlane is made from.
	// +required
	Template OmniControlPlaneTemplateResource `json:"template,omitempty,omitzero"`
}

// OmniControlPlaneTemplateResource describes an OmniControlPlane to make.
type OmniControlPlaneTemplateResource struct {
	// metadata holds labels and annotations for the OmniControlPlane.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the OmniControlPlane's spec, less what the Cluster's topology and the controller fill in.
	// +required
	Spec OmniControlPlaneTemplateResourceSpec `json:"spec,omitempty,omitzero"`
}

// OmniControlPlaneTemplateResourceSpec is the part of an OmniControlPlane's spec that a ClusterClass can hold.
type OmniControlPlaneTemplateResourceSpec struct {
	// machineTemplate describes the control plane's Machines. The ClusterClass names their infrastructure.
	// +optional
	MachineTemplate ClassMachineTemplate `json:"machineTemplate,omitempty,omitzero"`

	ClusterSettings `json:",inline"`
}

// ClassMachineTemplate describes the control plane's Machines in a ClusterClass.
type ClassMachineTemplate struct {
	// metadata holds labels and annotations for the Machines.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec describes the Machines.
	// +optional
	Spec MachineSettings `json:"spec,omitempty,omitzero"`
}

// OmniControlPlaneTemplate is the pattern for the OmniControlPlanes of a ClusterClass.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=omnicontrolplanetemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
type OmniControlPlaneTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec OmniControlPlaneTemplateSpec `json:"spec,omitempty,omitzero"`
}

// OmniControlPlaneTemplateList is a list of OmniControlPlaneTemplates.
// +kubebuilder:object:root=true
type OmniControlPlaneTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniControlPlaneTemplate `json:"items"`
}
