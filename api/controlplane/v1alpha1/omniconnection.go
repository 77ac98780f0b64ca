package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

// DefaultServiceAccountKey is the key of the service-account key in an OmniConnection's Secret.
const DefaultServiceAccountKey = "serviceAccountKey"

// OmniConnection says how to reach an Omni instance, with the key of a service account that has the
// Operator role. Many clusters of its namespace can share it. It stays until its last user has gone.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=omniconnections,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.endpoint`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OmniConnection struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec shared.ConnectionSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	Status shared.ConnectionStatus `json:"status,omitempty,omitzero"`
}

// Connection returns where Omni is and how to sign in.
func (c *OmniConnection) Connection() shared.ConnectionSpec { return c.Spec }

// GetConditions returns the conditions.
func (c *OmniConnection) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the conditions.
func (c *OmniConnection) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// OmniConnectionList is a list of OmniConnections.
// +kubebuilder:object:root=true
type OmniConnectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniConnection `json:"items"`
}
