package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

// DefaultOpenNebulaAuthKey is the key of an OpenNebulaConnection's credential in its Secret.
const DefaultOpenNebulaAuthKey = "auth"

// OpenNebulaConnectionSpec says how to reach OpenNebula's XML-RPC API. The Secret holds
// "user:password" or "user:token" under the key "auth".
type OpenNebulaConnectionSpec struct {
	shared.ConnectionSpec `json:",inline"`

	// proxy is the HTTP proxy that this connection's calls go through. Unset, the manager's HTTPS_PROXY,
	// HTTP_PROXY and NO_PROXY apply.
	// +optional
	Proxy shared.Proxy `json:"proxy,omitempty,omitzero"`

	// maxConcurrentCalls is how many calls this connection may have under way, 5 if unset. One of them is kept for
	// the list of VMs. All of a manager's connections to one endpoint have at most 10 together, because oned
	// serves 15 at a time for the whole cloud.
	// +optional
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=10
	MaxConcurrentCalls int32 `json:"maxConcurrentCalls,omitempty"`
}

// MaxConnectionNetworks is the most networks that an OpenNebulaConnection lists.
const MaxConnectionNetworks = 256

// OpenNebulaConnectionStatus is the observed state of an OpenNebulaConnection.
type OpenNebulaConnectionStatus struct {
	shared.ConnectionStatus `json:",inline"`

	// networks are the virtual networks that the user may use, by name and then by ID. They are listed again every ten
	// minutes, when a name is not found, and when the annotation omnebula.cluster.x-k8s.io/retry changes.
	// The last list stays while OpenNebula does not answer.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Networks []OpenNebulaNetwork `json:"networks,omitempty"`

	// networksTruncated is true if the user has more networks than are listed.
	// +optional
	NetworksTruncated bool `json:"networksTruncated,omitempty"`
}

// OpenNebulaNetwork is a virtual network.
type OpenNebulaNetwork struct {
	// name is the network's name. Networks of different owners can share one.
	// +required
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name"`

	// id is the network's ID.
	// +required
	// +kubebuilder:validation:Minimum=0
	ID int32 `json:"id"`
}

// OpenNebulaConnection is an OpenNebula endpoint and a user on it. The clusters of a namespace can share one.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=oneconn
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=".spec.endpoint"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenNebulaConnection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how to reach OpenNebula.
	// +required
	Spec OpenNebulaConnectionSpec `json:"spec"`

	// status says whether OpenNebula answers, and which networks the user has.
	// +optional
	Status OpenNebulaConnectionStatus `json:"status,omitempty,omitzero"`
}

// Connection returns the settings that every kind of connection has.
func (c *OpenNebulaConnection) Connection() shared.ConnectionSpec { return c.Spec.ConnectionSpec }

// Tuning returns the settings that only this kind of connection has.
func (c *OpenNebulaConnection) Tuning() (proxy shared.Proxy, maxConcurrentCalls int32) {
	return c.Spec.Proxy, c.Spec.MaxConcurrentCalls
}

// GetConditions returns the status conditions.
func (c *OpenNebulaConnection) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the status conditions.
func (c *OpenNebulaConnection) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// OpenNebulaConnectionList is a list of OpenNebulaConnection objects.
//
// +kubebuilder:object:root=true
type OpenNebulaConnectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenNebulaConnection `json:"items"`
}
