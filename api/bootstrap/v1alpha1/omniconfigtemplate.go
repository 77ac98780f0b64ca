package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OmniConfigTemplateSpec is the desired state of an OmniConfigTemplate.
type OmniConfigTemplateSpec struct {
	// template is what each new machine's OmniConfig is made from.
	// +required
	Template OmniConfigTemplateResource `json:"template"`
}

// OmniConfigTemplateResource describes an OmniConfig to make.
type OmniConfigTemplateResource struct {
	// metadata holds labels and annotations for the OmniConfig.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the OmniConfig's spec.
	// +optional
	Spec OmniConfigSpec `json:"spec,omitempty,omitzero"`
}

// OmniConfigTemplate is the pattern for the OmniConfigs of a MachineDeployment. An edit reaches new machines only.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=omniconfigtemplates,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
type OmniConfigTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec OmniConfigTemplateSpec `json:"spec"`
}

// OmniConfigTemplateList is a list of OmniConfigTemplates.
// +kubebuilder:object:root=true
type OmniConfigTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniConfigTemplate `json:"items"`
}
