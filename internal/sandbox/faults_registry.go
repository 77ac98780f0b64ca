package sandbox

// Faults of the registry.
type (
	// RegistryDown fails every request.
	RegistryDown struct{}
	// LoseImage hides an image, given by its repository, such as "omnebula/manager".
	LoseImage struct{ Repository string }
)

// FaultName implements Fault.
func (RegistryDown) FaultName() string { return "registry/down" }

// FaultName implements Fault.
func (LoseImage) FaultName() string { return "registry/lose-image" }
