package sandbox

// Faults of Omni's upgrades, in all its clusters.
type (
	// HoldUpgrades lets so many more steps begin, and then none. A step is one component or one reboot of one machine.
	HoldUpgrades struct{ AfterSteps int }
	// FailPreChecks makes the pre-checks of Kubernetes upgrades fail.
	FailPreChecks struct{ Reason string }
)

// FaultName implements Fault.
func (HoldUpgrades) FaultName() string { return "omni/hold-upgrades" }

// FaultName implements Fault.
func (FailPreChecks) FaultName() string { return "omni/fail-pre-checks" }
