package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

// RegistryMirror says where the images of one registry are pulled from.
type RegistryMirror struct {
	// registry is the host in image names, such as docker.io or registry.example.com:5000, or * for every other one.
	// +required
	// +kubebuilder:validation:MaxLength=260
	// +kubebuilder:validation:Pattern=`^(\*|[a-z0-9]([-a-z0-9.]*[a-z0-9])?(:[0-9]{1,5})?)$`
	Registry string `json:"registry,omitempty"`

	// endpoints are the mirrors' URLs, tried in order, such as https://mirror.example.com.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:items:Pattern=`^https?://[^/@?#\s]+(/[^?#\s]*)?$`
	Endpoints []string `json:"endpoints,omitempty"`

	// overridePath uses each endpoint's path as it is, with no /v2 added. A mirror that serves several
	// registries under prefixes, such as Pulp or Harbor, needs it.
	// +optional
	OverridePath bool `json:"overridePath,omitempty"`

	// skipFallback keeps machines from trying the registry itself when every mirror fails. It needs Talos 1.9.
	// +optional
	SkipFallback bool `json:"skipFallback,omitempty"`

	// ca holds the certificates of the endpoints' private certificate authority, as PEM or as base64 of PEM.
	// It holds for every mirror on the same host.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	CA string `json:"ca,omitempty"`

	// credentialsSecretRef names a Secret with the keys username and password for the endpoints.
	// They hold for every mirror on the same host, and whoever may read the cluster in Omni can read them there.
	// +optional
	CredentialsSecretRef shared.LocalReference `json:"credentialsSecretRef,omitempty,omitzero"`
}

// OIDC describes an OpenID Connect provider. Its tokens count on requests that go straight to an API
// server; Omni's Kubernetes proxy takes only its own.
type OIDC struct {
	// issuerURL is the provider's URL, exactly as its tokens give it, such as https://dex.example.com.
	// +required
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^https://[^/@?#\s]+(/[^?#\s]*)?$`
	IssuerURL string `json:"issuerURL,omitempty"`

	// clientID is the audience that tokens must have.
	// +required
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[!-~]+$`
	ClientID string `json:"clientID,omitempty"`

	// usernameClaim is the claim that names the user. The default is sub.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[!-~]+$`
	UsernameClaim string `json:"usernameClaim,omitempty"`

	// usernamePrefix is put before each user's name; - means none. Unset, it is the issuer's URL and #, or
	// none if the claim is email.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[!-~]+$`
	UsernamePrefix string `json:"usernamePrefix,omitempty"`

	// groupsClaim is the claim that lists the user's groups. Unset, users have none.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[!-~]+$`
	GroupsClaim string `json:"groupsClaim,omitempty"`

	// groupsPrefix is put before each group's name. Without one, the provider can name any group, system:masters included.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[!-~]+$`
	GroupsPrefix string `json:"groupsPrefix,omitempty"`

	// ca holds the certificates of the provider's private certificate authority, as PEM or as base64 of PEM.
	// A change to it reboots the control-plane machines, one at a time.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	CA string `json:"ca,omitempty"`
}
