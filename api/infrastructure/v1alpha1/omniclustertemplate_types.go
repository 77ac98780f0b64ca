package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OmniClusterTemplateResource is what each new OmniCluster starts from.
type OmniClusterTemplateResource struct {
	// metadata holds labels and annotations for each new OmniCluster.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the spec of each new OmniCluster.
	// +optional
	Spec OmniClusterSpec `json:"spec"`
}

// OmniClusterTemplateSpec is the content of an OmniClusterTemplate.
type OmniClusterTemplateSpec struct {
	// template is what each new OmniCluster starts from.
	// +required
	Template OmniClusterTemplateResource `json:"template"`
}

// OmniClusterTemplate describes the OmniClusters of a ClusterClass.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OmniClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec OmniClusterTemplateSpec `json:"spec"`
}

// OmniClusterTemplateList is a list of OmniClusterTemplate objects.
//
// +kubebuilder:object:root=true
type OmniClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OmniClusterTemplate `json:"items"`
}
