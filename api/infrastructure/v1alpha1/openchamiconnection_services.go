package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

// OpenCHAMIURL is the base URL of one of OpenCHAMI's services.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=512
// +kubebuilder:validation:XValidation:rule="isURL(self) && url(self).getScheme() in ['http', 'https'] && url(self).getHostname().size() > 0",message="must be an http or https URL with a host, such as https://example.com"
// +kubebuilder:validation:XValidation:rule="!self.matches('^[^/]*//[^/]*@')",message="must not hold credentials; put them in the Secret"
type OpenCHAMIURL string

// OpenCHAMIBootServiceName names a service that serves boot scripts.
//
// +kubebuilder:validation:Enum=BootService;BSS
type OpenCHAMIBootServiceName string

// The services that serve boot scripts.
const (
	OpenCHAMIBootService OpenCHAMIBootServiceName = "BootService"
	OpenCHAMIBSS         OpenCHAMIBootServiceName = "BSS"
)

// OpenCHAMIBootEndpoint says where boot entries are kept.
type OpenCHAMIBootEndpoint struct {
	// service is BootService for boot-service, which Dell Omnia deploys, or BSS for the Boot Script Service.
	// boot-service's compatibility routes do not behave as BSS does, so name what really runs.
	// +required
	Service OpenCHAMIBootServiceName `json:"service,omitempty"`

	// url is the service's base, such as https://example.com:8443/boot-service. For BSS, /boot/v1 is added
	// unless the URL ends in it.
	// +required
	URL OpenCHAMIURL `json:"url,omitempty"`
}

// OpenCHAMIMetadataServiceName names a service that serves cloud-init data.
//
// +kubebuilder:validation:Enum=MetadataService;CloudInit
type OpenCHAMIMetadataServiceName string

// The services that serve cloud-init data.
const (
	OpenCHAMIMetadataService OpenCHAMIMetadataServiceName = "MetadataService"
	OpenCHAMICloudInit       OpenCHAMIMetadataServiceName = "CloudInit"
)

// OpenCHAMIMetadataEndpoint says where cloud-init data is kept.
type OpenCHAMIMetadataEndpoint struct {
	// service is MetadataService for metadata-service, which Dell Omnia deploys, or CloudInit for
	// OpenCHAMI's cloud-init server.
	// +required
	Service OpenCHAMIMetadataServiceName `json:"service,omitempty"`

	// url is the service's base, such as https://example.com:8443/metadata-service or https://example.com/cloud-init.
	// +required
	URL OpenCHAMIURL `json:"url,omitempty"`
}

// PowerMethod says how nodes are reset and turned off.
//
// +kubebuilder:validation:Enum=Redfish;PowerControl;Manual
type PowerMethod string

// The ways to reset a node.
const (
	PowerRedfish PowerMethod = "Redfish"
	PowerControl PowerMethod = "PowerControl"
	PowerManual  PowerMethod = "Manual"
)

// OpenCHAMIPowerEndpoint says how nodes are reset and turned off.
//
// +kubebuilder:validation:XValidation:rule="has(self.url) == (has(self.method) && self.method == 'PowerControl')",message="url is required for the method PowerControl, and not allowed for the others"
type OpenCHAMIPowerEndpoint struct {
	// method is Redfish to call each node's BMC, PowerControl to ask the power-control service, or Manual
	// to wait for a person. Only Redfish can choose the next boot device.
	// +required
	Method PowerMethod `json:"method,omitempty"`

	// url is the base of the power-control service.
	// +optional
	URL OpenCHAMIURL `json:"url,omitempty"`
}

// OpenCHAMITokenSmith says where a client certificate is exchanged for tokens.
type OpenCHAMITokenSmith struct {
	// url is TokenSmith's own TLS listener. A gateway that ends TLS would not pass the certificate on.
	// +required
	// +kubebuilder:validation:XValidation:rule="self.startsWith('https://')",message="must be an https URL, since a client certificate needs TLS"
	URL OpenCHAMIURL `json:"url,omitempty"`
}

// OpenCHAMIBMCAccess says how to sign in to the nodes' BMCs. Their addresses come from SMD.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.insecureSkipVerify) && self.insecureSkipVerify && has(self.ca) && self.ca.size() > 0)",message="ca has no effect with insecureSkipVerify; set one of them"
type OpenCHAMIBMCAccess struct {
	// secretRef names a Secret with the keys "username" and "password", which all BMCs accept. Unset, each
	// BMC's account is read from SMD, which gives it out only if it keeps it outside Vault.
	// +optional
	SecretRef shared.LocalReference `json:"secretRef,omitempty,omitzero"`

	// ca holds the certificates that sign those of the BMCs, as PEM or as base64 of PEM. They are trusted in
	// addition to the system's. Unset or empty, the connection's ca applies.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	CA string `json:"ca,omitempty"`

	// insecureSkipVerify accepts any certificate from a BMC. Whoever can answer at a BMC's address then
	// learns its password.
	// +optional
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}
