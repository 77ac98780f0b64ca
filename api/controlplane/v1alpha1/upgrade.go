package v1alpha1

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/api/shared"
)

// BootstrapManifestsAnnotation records, on an OmniControlPlane, the versions for which kube-proxy, CoreDNS and
// Talos's other bootstrap manifests were last synced, as v1/<Kubernetes version>/<Talos version>.
const BootstrapManifestsAnnotation = shared.KeyPrefix + "bootstrap-manifests"

// InitialTalosAnnotation records, on an OmniControlPlane, the Talos version that its cluster was created or
// adopted with. Omni allows no lower minor version than the first, and does not say which that was.
const InitialTalosAnnotation = shared.KeyPrefix + "initial-talos-version"

// VersionsUpToDateCondition is true while every machine runs the Kubernetes and Talos versions of the spec.
const (
	VersionsUpToDateCondition = "VersionsUpToDate"

	// VersionsUpToDateReason means that there is nothing to upgrade.
	VersionsUpToDateReason = "UpToDate"
	// UpgradingReason means that an upgrade is under way, or waits for its turn.
	UpgradingReason = "Upgrading"
	// UpgradeRefusedReason means that the versions of the spec cannot be reached, and are kept from Omni.
	UpgradeRefusedReason = "UpgradeRefused"
	// PreChecksFailedReason means that Omni advises against the new Kubernetes version; the message has its words.
	PreChecksFailedReason = "PreChecksFailed"
	// PoolsBehindReason means that a MachineDeployment with a version of its own has yet to be moved.
	PoolsBehindReason = "PoolsBehind"
	// ManifestSyncFailedReason means that the bootstrap manifests could not be brought to the new version.
	ManifestSyncFailedReason = "ManifestSyncFailed"
)

// UpgradeStatus is the part of the status that concerns upgrades.
type UpgradeStatus struct {
	// talosVersions are the Talos versions that the cluster's machines run, workers included, oldest first.
	// +optional
	// +listType=map
	// +listMapKey=version
	// +kubebuilder:validation:MaxItems=100
	TalosVersions []clusterv1.StatusVersion `json:"talosVersions,omitempty"`

	// upgrade is the change that Omni is carrying out. It is absent while there is none.
	// +optional
	Upgrade Upgrade `json:"upgrade,omitempty,omitzero"`
}

// Upgrade is one change of one version.
type Upgrade struct {
	// component is what is being upgraded.
	// +optional
	// +kubebuilder:validation:Enum=Kubernetes;Talos
	Component string `json:"component,omitempty"`

	// version is what it is being upgraded to. It trails the spec while a later edit waits for its turn.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	Version string `json:"version,omitempty"`

	// step is what Omni is doing or waiting for, in its own words.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Step string `json:"step,omitempty"`

	// machines is the number of machines in the cluster, workers included.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Machines *int32 `json:"machines,omitempty"`

	// upgradedMachines is the number of them that run the version.
	// +optional
	// +kubebuilder:validation:Minimum=0
	UpgradedMachines *int32 `json:"upgradedMachines,omitempty"`
}
