package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OpenCHAMIClusterTemplateResource is what each new OpenCHAMICluster starts from.
type OpenCHAMIClusterTemplateResource struct {
	// metadata holds labels and annotations for each new OpenCHAMICluster.
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitempty,omitzero"`

	// spec is the spec of each new OpenCHAMICluster.
	// +required
	Spec OpenCHAMIClusterSpec `json:"spec"`
}

// OpenCHAMIClusterTemplateSpec is the content of an OpenCHAMIClusterTemplate.
type OpenCHAMIClusterTemplateSpec struct {
	// template is what each new OpenCHAMICluster starts from.
	// +required
	Template OpenCHAMIClusterTemplateResource `json:"template"`
}

// OpenCHAMIClusterTemplate describes the OpenCHAMIClusters of a ClusterClass.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=ochct
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name="Connection",type=string,JSONPath=".spec.template.spec.connectionRef.name"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenCHAMIClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the template.
	// +required
	Spec OpenCHAMIClusterTemplateSpec `json:"spec"`
}

// OpenCHAMIClusterTemplateList is a list of OpenCHAMIClusterTemplate objects.
//
// +kubebuilder:object:root=true
type OpenCHAMIClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenCHAMIClusterTemplate `json:"items"`
}
