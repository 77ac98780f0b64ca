package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

// DefaultOpenCHAMITokenKey is the key of an OpenCHAMIConnection's JWT in its Secret.
const DefaultOpenCHAMITokenKey = "token"

// OpenCHAMIConnectionSpec says how to reach a site's OpenCHAMI services. The endpoint is SMD's, to which
// /hsm/v2 is added unless it ends in that. The Secret holds a JWT under the key "token".
//
// +kubebuilder:validation:XValidation:rule="!self.endpoint.startsWith('grpc:')",message="endpoint must be an http or https URL"
// +kubebuilder:validation:XValidation:rule="!has(self.tokenSmith) || !has(self.secretRef.key)",message="with tokenSmith the Secret's keys are tls.crt and tls.key; remove secretRef.key"
type OpenCHAMIConnectionSpec struct {
	shared.ConnectionSpec `json:",inline"`

	// tokenSmith makes the manager get its own tokens. The Secret then holds a client certificate under
	// "tls.crt" and "tls.key" in place of a JWT.
	// +optional
	TokenSmith OpenCHAMITokenSmith `json:"tokenSmith,omitempty,omitzero"`

	// boot is the service that tells nodes what to boot.
	// +required
	Boot OpenCHAMIBootEndpoint `json:"boot,omitempty,omitzero"`

	// metadata is the service that gives nodes cloud-init data. Talos nodes do not need it.
	// +optional
	Metadata OpenCHAMIMetadataEndpoint `json:"metadata,omitempty,omitzero"`

	// power says how nodes are reset and turned off. Unset, that is through Redfish.
	// +optional
	Power OpenCHAMIPowerEndpoint `json:"power,omitempty,omitzero"`

	// bmc says how to sign in to the BMCs for Redfish. Unset, their accounts come from SMD.
	// +optional
	BMC OpenCHAMIBMCAccess `json:"bmc,omitempty,omitzero"`
}

// OpenCHAMIConnection is a site's OpenCHAMI services and an account on them. The clusters of a namespace can share one.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=chamiconn
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move="
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=".spec.endpoint"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenCHAMIConnection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how to reach OpenCHAMI.
	// +required
	Spec OpenCHAMIConnectionSpec `json:"spec"`

	// status says whether SMD and the boot service answer.
	// +optional
	Status shared.ConnectionStatus `json:"status,omitempty,omitzero"`
}

// Connection returns the settings that every kind of connection has.
func (c *OpenCHAMIConnection) Connection() shared.ConnectionSpec { return c.Spec.ConnectionSpec }

// OtherSecrets names the Secrets that the connection needs besides that of secretRef.
func (c *OpenCHAMIConnection) OtherSecrets() []string {
	if c.Spec.BMC.SecretRef.Name == "" {
		return nil
	}
	return []string{c.Spec.BMC.SecretRef.Name}
}

// GetConditions returns the status conditions.
func (c *OpenCHAMIConnection) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the status conditions.
func (c *OpenCHAMIConnection) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// OpenCHAMIConnectionList is a list of OpenCHAMIConnection objects.
//
// +kubebuilder:object:root=true
type OpenCHAMIConnectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenCHAMIConnection `json:"items"`
}
