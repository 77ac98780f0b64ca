package v1alpha1

// OpenNebulaImageSource says which image a disk starts from: one that exists, or one that is imported on first use.
//
// +kubebuilder:validation:XValidation:rule="[has(self.name), has(self.id), has(self.url), has(self.talos)].exists_one(given, given)",message="set exactly one of name, id, url and talos"
// +kubebuilder:validation:XValidation:rule="!has(self.checksum) || has(self.url) || (has(self.talos) && has(self.talos.version))",message="checksum needs url or talos.version"
// +kubebuilder:validation:XValidation:rule="!has(self.datastore) || has(self.url) || has(self.talos)",message="datastore needs url or talos"
type OpenNebulaImageSource struct {
	// name is that of an existing image which the connection's user can see. The user's own image comes
	// first; a name that only several other owners have is reported as ambiguous.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name,omitempty"`

	// id is the numeric ID of an existing image.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ID *int32 `json:"id,omitempty"`

	// url is where OpenNebula's front-end downloads a raw or qcow2 image from. It is downloaded once, so
	// new content needs a new URL or checksum.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[-A-Za-z0-9._:\\\\[\\\\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$')",message="must be the http or https URL of a file, without user or password; percent-encode other characters than letters, digits and -._~:/?@&+,="
	URL string `json:"url,omitempty"`

	// talos is a Talos image from an Image Factory, or from a mirror of one.
	// +optional
	Talos *TalosImage `json:"talos,omitempty"`

	// checksum is that of the file as downloaded: sha1:<hex> or md5:<hex>. OpenNebula verifies no other kind.
	// +optional
	// +kubebuilder:validation:MaxLength=136
	// +kubebuilder:validation:XValidation:rule="self.matches('^(sha1:[0-9a-fA-F]{40}|md5:[0-9a-fA-F]{32})$')",message="must be sha1:<40 hex digits> or md5:<32 hex digits>; OpenNebula verifies no other kind"
	Checksum string `json:"checksum,omitempty"`

	// datastore is the image datastore to import into. When unset, it is the one named default.
	// +optional
	Datastore *OpenNebulaReference `json:"datastore,omitempty"`
}

// Imported reports whether the image is one that the provider imports.
func (s OpenNebulaImageSource) Imported() bool { return s.URL != "" || s.Talos != nil }

// Reference returns the existing image of a source that is not Imported.
func (s OpenNebulaImageSource) Reference() OpenNebulaReference {
	return OpenNebulaReference{Name: s.Name, ID: s.ID}
}

// TalosImage is the Talos that a new machine boots, from an Image Factory.
type TalosImage struct {
	// factoryURL is the address of an Image Factory, such as https://factory.talos.dev, or of a mirror
	// that omnebula bundle has filled.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[-A-Za-z0-9._:\\\\[\\\\]]+(/[-A-Za-z0-9._~/%]*)?$')",message="must be an http or https URL without user, password or query"
	FactoryURL string `json:"factoryURL,omitempty"`

	// version is the Talos version, such as v1.13.2; the v may be left out. It cannot be newer than the cluster's.
	// When unset, each new machine gets the version that the cluster then runs.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^v?(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){2}(-(alpha|beta|rc)[.](0|[1-9][0-9]{0,3}))?$')",message="must be a full version, such as v1.13.2"
	Version string `json:"version,omitempty"`

	// extensions are the official system extensions in the image, such as siderolabs/qemu-guest-agent.
	// A machine has them from its first boot. To change those of running machines, use systemExtensions in the
	// OmniControlPlane or an OmniConfig.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=128
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9][-a-z0-9._]*/[a-z0-9][-a-z0-9._]*$`
	Extensions []string `json:"extensions,omitempty"`

	// architecture is the processor's. When unset, it is amd64.
	// +optional
	// +kubebuilder:validation:Enum=amd64;arm64
	Architecture string `json:"architecture,omitempty"`
}
