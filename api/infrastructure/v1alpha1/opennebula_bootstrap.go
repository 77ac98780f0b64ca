package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

const (
	// BootstrapDataAnnotation on an OpenNebulaMachine is "blanking:<VM id>" from just before the call that blanks
	// the VM's bootstrap data, and "blanked:<VM id>" once that is known to be done.
	BootstrapDataAnnotation = shared.KeyPrefix + "bootstrap-data"

	// BootstrapDataBlankedCondition says whether the bootstrap data has left the VM's context. An OpenNebulaMachine
	// has it once its node has joined, unless the data is an OmniConfig's.
	BootstrapDataBlankedCondition = "BootstrapDataBlanked"

	// BlankedReason means that the VM's context no longer holds the bootstrap data.
	BlankedReason = "Blanked"
)
