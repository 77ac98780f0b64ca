package omnitemplate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// These mirror Omni's template schema, whose own types are internal. None has the field "file", so no
// input can make Omni's library read from the manager's disk.

type clusterDocument struct {
	Kind       string                  `json:"kind"`
	Name       string                  `json:"name"`
	Kubernetes kubernetesField         `json:"kubernetes"`
	Features   controlplanev1.Features `json:"features,omitzero"`
	bootstrapv1.Descriptors
	Talos versionField `json:"talos"`
	settingsFields
}

type kubernetesField struct {
	Version      string             `json:"version"`
	Manifests    []manifestField    `json:"manifests,omitempty"`
	HealthChecks []healthCheckField `json:"healthchecks,omitempty"`
}

type manifestField struct {
	Name   string                      `json:"name"`
	Mode   controlplanev1.ManifestMode `json:"mode"`
	Inline string                      `json:"inline"`
	bootstrapv1.Descriptors
}

type healthCheckField struct {
	Name       string           `json:"name"`
	IDOverride string           `json:"idOverride"`
	Job        string           `json:"job"`
	Interval   *metav1.Duration `json:"interval,omitempty"`
	bootstrapv1.Descriptors
}

type versionField struct {
	Version string `json:"version"`
}

type setDocument struct {
	Kind            string                       `json:"kind"`
	Name            string                       `json:"name,omitempty"`
	Machines        []string                     `json:"machines,omitempty"`
	BootstrapSpec   controlplanev1.BootstrapSpec `json:"bootstrapSpec,omitzero"`
	UpdateStrategy  controlplanev1.Strategy      `json:"updateStrategy,omitzero"`
	UpgradeStrategy controlplanev1.Strategy      `json:"upgradeStrategy,omitzero"`
	DeleteStrategy  controlplanev1.Strategy      `json:"deleteStrategy,omitzero"`
	bootstrapv1.Descriptors
	settingsFields
}

type machineDocument struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Locked bool   `json:"locked,omitempty"`
	bootstrapv1.Descriptors
	Install installField `json:"install,omitzero"`
	settingsFields
}

type installField struct {
	Disk string `json:"disk"`
}

type settingsFields struct {
	Patches          []patchField `json:"patches,omitempty"`
	SystemExtensions []string     `json:"systemExtensions,omitzero"`
	KernelArgs       []string     `json:"kernelArgs,omitzero"`
}

type patchField struct {
	Name       string `json:"name"`
	IDOverride string `json:"idOverride"`
	Inline     string `json:"inline"`
	bootstrapv1.Descriptors
}
