package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OpenCHAMIRemediationTemplateResource is what each new OpenCHAMIRemediation starts from.
type OpenCHAMIRemediationTemplateResource struct {
	// metadata holds labels and annotations for each new OpenCHAMIRemediation.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the spec of each new OpenCHAMIRemediation.
	// +required
	Spec OpenCHAMIRemediationSettings `json:"spec"`
}

// OpenCHAMIRemediationTemplateSpec is the content of an OpenCHAMIRemediationTemplate.
type OpenCHAMIRemediationTemplateSpec struct {
	// template is what each new OpenCHAMIRemediation starts from.
	// +required
	Template OpenCHAMIRemediationTemplateResource `json:"template"`
}

// OpenCHAMIRemediationTemplate is what a MachineHealthCheck names in remediation.templateRef to have
// nodes restarted before they are replaced. It has no owner, and follows a move all the same.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenCHAMIRemediationTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec OpenCHAMIRemediationTemplateSpec `json:"spec"`
}

// OpenCHAMIRemediationTemplateList is a list of OpenCHAMIRemediationTemplate objects.
//
// +kubebuilder:object:root=true
type OpenCHAMIRemediationTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenCHAMIRemediationTemplate `json:"items"`
}
