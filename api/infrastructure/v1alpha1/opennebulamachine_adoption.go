package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

// VMAdoption asks an OpenNebulaMachine to take over the VM in its providerID, and says how that VM was found.
type VMAdoption struct {
	// uuid is the VM's OS/UUID, in lower case. A VM of the same ID on another OpenNebula is not taken.
	// +required
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	UUID string `json:"uuid,omitempty"`

	// mark is the ownership mark that the VM had, if any. A VM with another one is not taken.
	// +optional
	Mark shared.Mark `json:"mark,omitempty"`
}
