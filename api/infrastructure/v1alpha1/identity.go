package v1alpha1

// MachineIdentity says which Omni machine an infrastructure machine is, and what may be done with it.
// Any provider's infrastructure machine can publish it at status.identity. One that does not is matched
// by the UUID in its providerID and is not disposable.
type MachineIdentity struct {
	// uuid is the machine's SMBIOS system UUID, which Omni uses as its ID.
	// +optional
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`
	UUID string `json:"uuid,omitempty"`

	// macAddresses identify the machine where no uuid is known, such as 02:00:0a:14:00:1a.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=17
	// +kubebuilder:validation:items:Pattern=`^[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){5}$`
	MACAddresses []string `json:"macAddresses,omitempty"`

	// disposable is true if deleting the infrastructure machine destroys its disks, as with a VM.
	// Such a machine need not be wiped if it cannot be, and is unregistered from Omni afterwards.
	// +optional
	Disposable bool `json:"disposable,omitempty"`

	// leased is true if deleting the infrastructure machine switches it off and returns it, with its disks, to
	// a pool outside Omni. Its Machine then says whether it was wiped, and it is unregistered from Omni afterwards.
	// +optional
	Leased bool `json:"leased,omitempty"`

	// gone is true once the provider has seen that the machine was destroyed and cannot come back.
	// +optional
	Gone bool `json:"gone,omitempty"`
}
