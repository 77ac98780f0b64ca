package shared

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// InstallationAnnotation records, on a connection, which installation of the back end first answered.
// While another one answers, the connection is not used. Removing the annotation accepts the new one.
const InstallationAnnotation = KeyPrefix + "installation"

// Reasons of a connection's Ready condition. Objects that use the connection repeat them.
const (
	// ConnectedReason means that the back end answers and accepts the credential.
	ConnectedReason = "Connected"
	// ConnectingReason means that the first answer has not arrived yet.
	ConnectingReason = "Connecting"
	// ConnectionNotFoundReason means that the named connection does not exist or is going away.
	ConnectionNotFoundReason = "ConnectionNotFound"
	// InvalidConnectionReason means that the endpoint, the CA or the Secret cannot be used as written.
	InvalidConnectionReason = "InvalidConnection"
	// AuthenticationFailedReason means that the back end refuses the credential.
	AuthenticationFailedReason = "AuthenticationFailed"
	// UnreachableReason means that the back end does not answer.
	UnreachableReason = "Unreachable"
	// InstallationChangedReason means that the endpoint answers as another installation than before.
	InstallationChangedReason = "InstallationChanged"
)

// ConnectionSpec says where a back end is and how to sign in to it.
type ConnectionSpec struct {
	// endpoint is the URL of the API, such as https://omni.example.com or https://one.example.com/RPC2.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="isURL(self) && url(self).getScheme() in ['http', 'https', 'grpc'] && url(self).getHostname() != ''",message="must be a URL with a scheme and a host, such as https://example.com"
	// +kubebuilder:validation:XValidation:rule="!self.matches('^[^/]*//[^/]*@')",message="must not hold credentials; put them in the Secret"
	Endpoint string `json:"endpoint,omitempty"`

	// ca holds the certificates of a private certificate authority, as PEM or as base64 of PEM.
	// They are trusted in addition to the system's. Unset or empty, only the system's are trusted.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	CA string `json:"ca,omitempty"`

	// secretRef names the credential. The key defaults to "auth" (user:password) for OpenNebula and to
	// "serviceAccountKey" for Omni. A changed value takes effect without a restart. The Secret cannot be
	// deleted before the connection, and follows it in a clusterctl move.
	// +required
	SecretRef SecretKeyReference `json:"secretRef,omitempty,omitzero"`
}

// ConnectionStatus is the observed state of a connection.
type ConnectionStatus struct {
	// conditions holds Ready, which is true while the back end answers and accepts the credential,
	// and CredentialExpiring if the credential has a known end.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
