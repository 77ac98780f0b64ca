package shared

// DefaultProxyKey is the key of a proxy's credential in its Secret.
const DefaultProxyKey = "auth"

// Proxy is an HTTP proxy that a connection goes through.
type Proxy struct {
	// url of the proxy, such as http://proxy.example.com:3128. The connection's ca is trusted for an https proxy too.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="isURL(self) && url(self).getScheme() in ['http', 'https'] && size(url(self).getHostname()) > 0",message="must be an http or https URL, such as http://proxy.example.com:3128"
	// +kubebuilder:validation:XValidation:rule="!self.contains('@')",message="must not hold credentials; put them in a Secret and name it in secretRef"
	URL string `json:"url,omitempty"`

	// secretRef names the user:password that the proxy asks for. The key defaults to "auth". A changed value takes
	// effect without a restart. The Secret cannot be deleted before the connection, and follows it in a clusterctl move.
	// +optional
	SecretRef SecretKeyReference `json:"secretRef,omitempty,omitzero"`
}
