package v1alpha1

import bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"

// SetSettings are what every machine set in Omni can have.
type SetSettings struct {
	bootstrapv1.TalosSettings `json:",inline"`

	// These go on the set in Omni.
	bootstrapv1.Descriptors `json:",inline"`

	// upgradeStrategy paces Talos upgrades, and changes of system extensions and kernel arguments.
	// Unset, one machine goes at a time.
	// +optional
	UpgradeStrategy Strategy `json:"upgradeStrategy,omitempty,omitzero"`
}

// WorkerSet holds the settings of one pool of workers.
type WorkerSet struct {
	// name is that of a MachineDeployment, its name in the Cluster's topology, or that of a MachineSet that has
	// no MachineDeployment.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`

	// omniName is the set's name in Omni, to keep that of an adopted set. Unset, it is workers_<pool>.
	// Omni moves no machine between sets, so a change reaches new machines only.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_.-]+$`
	// +kubebuilder:validation:XValidation:rule="self != 'control-planes'",message="is the name of the control plane's set"
	OmniName string `json:"omniName,omitempty"`

	SetSettings `json:",inline"`

	// updateStrategy paces changes of the Talos configuration. Unset, one machine goes at a time.
	// +optional
	UpdateStrategy Strategy `json:"updateStrategy,omitempty,omitzero"`

	// deleteStrategy paces the wiping of machines that leave. Unset, there is no limit.
	// +optional
	DeleteStrategy Strategy `json:"deleteStrategy,omitempty,omitzero"`
}

// StrategyType says whether a strategy sets a limit.
// +kubebuilder:validation:Enum=Rolling;Unset
type StrategyType string

// The types of a strategy.
const (
	StrategyRolling StrategyType = "Rolling"
	StrategyUnset   StrategyType = "Unset"
)

// Strategy says how many machines of a set Omni changes at once.
// +kubebuilder:validation:XValidation:rule="!has(self.rolling) || !has(self.type) || self.type == 'Rolling'",message="rolling needs the type Rolling"
type Strategy struct {
	// type is Rolling, the default, to set a limit. Unset leaves the pace to Omni.
	// +optional
	Type StrategyType `json:"type,omitempty"`

	// rolling holds the limit. Without it, that of an unset strategy holds.
	// +optional
	Rolling RollingStrategy `json:"rolling,omitempty,omitzero"`
}

// RollingStrategy limits how many machines change at once.
type RollingStrategy struct {
	// maxParallelism is the number of machines. It cannot be 0, at which Omni would wait for ever.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	MaxParallelism int32 `json:"maxParallelism,omitempty"`
}
