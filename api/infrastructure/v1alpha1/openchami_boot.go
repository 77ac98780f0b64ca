package v1alpha1

// Reasons for which a node is not booted, found before it is reset.
const (
	// BootInvalidReason means that spec.boot or the bootstrap data cannot become a boot entry.
	BootInvalidReason = "BootInvalid"
	// BootImageUnavailableReason means that the Image Factory did not take the schematic.
	BootImageUnavailableReason = "BootImageUnavailable"
	// KernelArgsTooLongReason means that the kernel would cut its command line short.
	KernelArgsTooLongReason = "KernelArgsTooLong"
	// BootScriptEscapedReason means that boot-service turns a character of the entry into an HTML entity.
	BootScriptEscapedReason = "BootScriptEscaped"
	// BootScriptHaltsReason means that the boot service does not know the node by the address that was asked for.
	BootScriptHaltsReason = "BootScriptHalts"
	// BootScriptEmptyReason means that the script loads no kernel, as when no entry applies to the node.
	BootScriptEmptyReason = "BootScriptEmpty"
	// BootScriptDiffersReason means that the script is another entry's, or has been changed on its way.
	BootScriptDiffersReason = "BootScriptDiffers"
	// BootScriptUnreadableReason means that the answer is no iPXE script of a known shape.
	BootScriptUnreadableReason = "BootScriptUnreadable"
)

// OpenCHAMIBoot says what a node boots from the network. Anyone on that network can read all of it.
//
// +kubebuilder:validation:XValidation:rule="has(self.talos) != has(self.kernel)",message="set exactly one of talos and kernel"
// +kubebuilder:validation:XValidation:rule="!has(self.initrd) || has(self.kernel)",message="initrd needs kernel"
// +kubebuilder:validation:XValidation:rule="!has(self.trustURL) || has(self.talos)",message="trustURL needs talos"
type OpenCHAMIBoot struct {
	// talos boots Talos from an Image Factory, or from a mirror of one, and joins it to Omni. Its
	// architecture counts only for a node that has none in the inventory.
	// +optional
	Talos *TalosImage `json:"talos,omitempty"`

	// trustURL is where Talos fetches a TrustedRootsConfig with Omni's private CA. When unset, the CA
	// travels in the kernel's command line, where one with a long RSA key does not fit, and in the image's
	// schematic, which a static mirror cannot serve.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^https?://[-A-Za-z0-9._:\[\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$`
	TrustURL string `json:"trustURL,omitempty"`

	// kernel is the http or https URL of another system's kernel. It gets kernelArgs and nothing else.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://[-A-Za-z0-9._:\[\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$`
	Kernel string `json:"kernel,omitempty"`

	// initrd is the http or https URL of that kernel's initial RAM disk.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://[-A-Za-z0-9._:\[\]]+/[-A-Za-z0-9._~:/?@&+,=%]+$`
	Initrd string `json:"initrd,omitempty"`

	// kernelArgs are added to the command line of the network boot, one argument each, such as
	// console=ttyS0,115200. They are printable ASCII without spaces, and must hold no secret.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +kubebuilder:validation:items:Pattern=`^[!-~]+$`
	KernelArgs []string `json:"kernelArgs,omitempty"`
}
