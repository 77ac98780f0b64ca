package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OmniClusterSpec needs no content: registered hosts share no infrastructure.
type OmniClusterSpec struct {
	// controlPlaneEndpoint is the address of the cluster's Kubernetes API, if you provide one yourself.
	// Leave it unset with an OmniControlPlane, which publishes Omni's proxy as the endpoint.
	// +optional
	// +kubebuilder:validation:XValidation:rule="has(self.host) && has(self.port)",message="set both host and port"
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`
}

// OmniClusterStatus is the observed state of an OmniCluster.
type OmniClusterStatus struct {
	// conditions are Ready and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API that machines can be created.
	// +optional
	Initialization InitializationStatus `json:"initialization,omitempty,omitzero"`
}

// OmniCluster is the infrastructure of a Cluster whose machines are already registered in Omni. It makes
// nothing: the cluster in Omni belongs to the OmniControlPlane.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?spec.?controlPlaneEndpoint.hasValue() || (has(self.spec) && has(self.spec.controlPlaneEndpoint) && self.spec.controlPlaneEndpoint == oldSelf.spec.controlPlaneEndpoint)",message="spec.controlPlaneEndpoint cannot change once it is set"
type OmniCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec OmniClusterSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status OmniClusterStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the status conditions.
func (c *OmniCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the status conditions.
func (c *OmniCluster) SetConditions(conditions []metav1.Condition) { c.Status.Conditions = conditions }

// OmniClusterList is a list of OmniCluster objects.
//
// +kubebuilder:object:root=true
type OmniClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OmniCluster `json:"items"`
}
