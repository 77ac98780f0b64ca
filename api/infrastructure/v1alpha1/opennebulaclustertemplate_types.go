package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OpenNebulaClusterTemplateResource is what each new OpenNebulaCluster starts from.
type OpenNebulaClusterTemplateResource struct {
	// metadata holds labels and annotations for each new OpenNebulaCluster.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the spec of each new OpenNebulaCluster.
	// +required
	// +kubebuilder:validation:XValidation:rule="!has(self.ownerID)",message="ownerID is set by the controller, for each cluster"
	Spec OpenNebulaClusterSpec `json:"spec"`
}

// OpenNebulaClusterTemplateSpec is the content of an OpenNebulaClusterTemplate.
type OpenNebulaClusterTemplateSpec struct {
	// template is what each new OpenNebulaCluster starts from.
	// +required
	Template OpenNebulaClusterTemplateResource `json:"template"`
}

// OpenNebulaClusterTemplate describes the OpenNebulaClusters of a ClusterClass.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=onect
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name="Connection",type=string,JSONPath=".spec.template.spec.connectionRef.name"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenNebulaClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec OpenNebulaClusterTemplateSpec `json:"spec"`
}

// OpenNebulaClusterTemplateList is a list of OpenNebulaClusterTemplate objects.
//
// +kubebuilder:object:root=true
type OpenNebulaClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenNebulaClusterTemplate `json:"items"`
}
