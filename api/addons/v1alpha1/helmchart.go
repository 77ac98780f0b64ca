package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

// HelmChart names one version of a chart in a repository.
// +kubebuilder:validation:XValidation:rule="!has(self.plainHTTP) || !self.plainHTTP || self.repository.startsWith('oci://')",message="plainHTTP is for oci:// repositories; others say http:// themselves"
type HelmChart struct {
	// repository is the URL of a folder with an index.yaml, such as https://helm.cilium.io, or that of an OCI
	// registry's path without the chart's name, such as oci://quay.io/cilium/charts. It holds no credentials and no query.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^(https?|oci)://[^/@?#\s]+(/[^?#\s]*)?$`
	Repository string `json:"repository,omitempty"`

	// name of the chart.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9_.]*$`
	Name string `json:"name,omitempty"`

	// version of the chart, such as 1.18.2. It is exact: a range would make clusters differ, and need polling.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^v?[0-9]+(\.[0-9]+){0,2}(-[-.0-9A-Za-z]+)?(\+[-.0-9A-Za-z]+)?$`
	Version string `json:"version,omitempty"`

	// credentialsSecretRef names a Secret with the keys "username" and "password", or one of the type
	// kubernetes.io/dockerconfigjson with an entry for the repository's host. Unset, the repository is used anonymously.
	// +optional
	CredentialsSecretRef shared.LocalReference `json:"credentialsSecretRef,omitempty,omitzero"`

	// ca holds the certificates of a private certificate authority, as PEM or as base64 of PEM.
	// They are trusted in addition to the system's.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	CA string `json:"ca,omitempty"`

	// plainHTTP reaches an oci:// repository without TLS.
	// +optional
	PlainHTTP bool `json:"plainHTTP,omitempty"`
}

// CRDPolicy says what is done with the files in a chart's crds folder.
// +kubebuilder:validation:Enum=Create;Update;Skip
type CRDPolicy string

const (
	// CRDPolicyCreate makes the CRDs that are missing, and changes none.
	CRDPolicyCreate CRDPolicy = "Create"
	// CRDPolicyUpdate also applies the chart's version to those that exist.
	CRDPolicyUpdate CRDPolicy = "Update"
	// CRDPolicySkip ignores the folder.
	CRDPolicySkip CRDPolicy = "Skip"
)

// HelmOptions says how a chart is installed, upgraded and kept.
type HelmOptions struct {
	// wait makes an install or an upgrade succeed only once the chart's objects are ready, which is the default.
	// +optional
	Wait *bool `json:"wait,omitempty"`

	// waitForJobs also waits for the chart's Jobs to complete. It has no effect if wait is false.
	// +optional
	WaitForJobs bool `json:"waitForJobs,omitempty"`

	// timeout bounds each wait of an install, an upgrade, a rollback or an uninstall: that for the chart's
	// objects, and that for each hook. The default is 5m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >= duration('1s') && duration(self) <= duration('1h')",message="must be a duration from 1s to 1h, such as 5m"
	Timeout *metav1.Duration `json:"timeout,omitempty"`

	// rollbackOnFailure returns to the last good revision when an upgrade fails, which is the default.
	// A first install that fails is never uninstalled: its objects stay, and it is tried again.
	// +optional
	RollbackOnFailure *bool `json:"rollbackOnFailure,omitempty"`

	// historyLimit is how many revisions the cluster keeps. The last good one is always kept. The default is 5.
	// +optional
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=100
	HistoryLimit int32 `json:"historyLimit,omitempty"`

	// crds says what an install or an upgrade does with the chart's crds folder. Create, the default, makes those
	// that are missing. Update also changes those that exist. Skip does neither. No CRD is ever deleted.
	// +optional
	CRDs CRDPolicy `json:"crds,omitempty"`

	// disableHooks runs none of the chart's hooks.
	// +optional
	DisableHooks bool `json:"disableHooks,omitempty"`

	// repairDrift makes again, at each syncInterval, the chart's objects that were deleted, and resets the fields
	// that the chart sets, which is the default. It makes no revision.
	// +optional
	RepairDrift *bool `json:"repairDrift,omitempty"`
}
