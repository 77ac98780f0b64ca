package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
)

// TemplateSettings are the parts of the Omni cluster template that concern the cluster and its sets.
// A change to them replaces no machine.
type TemplateSettings struct {
	// These go on the cluster in Omni.
	bootstrapv1.Descriptors `json:",inline"`

	// features switches Omni's features on for the cluster.
	// +optional
	Features Features `json:"features,omitempty,omitzero"`

	// manifests are Kubernetes objects that Omni applies to the cluster, such as a CNI.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Manifests []Manifest `json:"manifests,omitempty"`

	// healthChecks are Jobs that must succeed before a Talos upgrade moves on to the next machine.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	HealthChecks []HealthCheck `json:"healthChecks,omitempty"`

	// registryMirrors send every machine's image pulls to mirrors.
	// +optional
	// +listType=map
	// +listMapKey=registry
	// +kubebuilder:validation:MaxItems=32
	RegistryMirrors []RegistryMirror `json:"registryMirrors,omitempty"`

	// oidc makes the Kubernetes API servers accept an OpenID Connect provider's tokens. A change restarts them.
	// +optional
	OIDC OIDC `json:"oidc,omitempty,omitzero"`

	// controlPlaneSet holds the settings of all control-plane machines, running ones included.
	// +optional
	ControlPlaneSet SetSettings `json:"controlPlaneSet,omitempty,omitzero"`

	// workerSets holds the settings of each pool of workers, running ones included. A pool needs no entry.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	WorkerSets []WorkerSet `json:"workerSets,omitempty"`
}

// Features are what Omni can do for a cluster.
type Features struct {
	// diskEncryption encrypts the machines' disks with keys that Omni holds, so they boot only while they reach it.
	// It cannot change once the cluster exists in Omni.
	// +optional
	DiskEncryption bool `json:"diskEncryption,omitempty"`

	// enableWorkloadProxy lets Omni expose annotated Services to its users.
	// +optional
	EnableWorkloadProxy bool `json:"enableWorkloadProxy,omitempty"`

	// useEmbeddedDiscoveryService uses Omni's discovery service, which the server must have enabled, and not the public one.
	// +optional
	UseEmbeddedDiscoveryService bool `json:"useEmbeddedDiscoveryService,omitempty"`

	// backupConfiguration has Omni back etcd up. Unset, it makes no scheduled backups.
	// +optional
	BackupConfiguration BackupConfiguration `json:"backupConfiguration,omitempty,omitzero"`
}

// BackupConfiguration schedules etcd backups.
type BackupConfiguration struct {
	// interval is the time between backups. Omni takes 1h to 24h, unless its server is set up otherwise.
	// +required
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >= duration('1m')",message="must be a duration of 1m or more, such as 6h"
	Interval *metav1.Duration `json:"interval,omitempty"`
}

// ManifestMode says how long Omni looks after a manifest's objects.
// +kubebuilder:validation:Enum=full;one-time
type ManifestMode string

// The modes of a manifest.
const (
	ManifestFull    ManifestMode = "full"
	ManifestOneTime ManifestMode = "one-time"
)

// Manifest is a group of Kubernetes objects that Omni applies to the cluster.
type Manifest struct {
	// name identifies the manifest. Its position in the list means nothing.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// mode is full to keep the objects equal to the manifest and delete those that leave it, or one-time to
	// apply them once and then leave them to others.
	// +required
	Mode ManifestMode `json:"mode,omitempty"`

	// inline holds the objects: one, a list, or a string of YAML documents, of at most 1 MiB.
	// Each object of a namespaced kind must name its namespace.
	// A manifest needs either inline or valueFrom.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Inline *apiextensionsv1.JSON `json:"inline,omitempty"`

	// valueFrom reads the objects from a ConfigMap or a Secret.
	// +optional
	ValueFrom bootstrapv1.ValueSource `json:"valueFrom,omitempty,omitzero"`

	// id is the manifest's ID in Omni, verbatim, to keep that of an adopted one. Unset, it is made from the name.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^[ -~]+$`
	ID string `json:"id,omitempty"`

	bootstrapv1.Descriptors `json:",inline"`
}

// HealthCheck is a Job that Omni runs between the machines of a Talos upgrade.
type HealthCheck struct {
	// name identifies the check.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// job is one batch/v1 Job, as an object or a string of YAML. A check needs either job or valueFrom.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Job *apiextensionsv1.JSON `json:"job,omitempty"`

	// valueFrom reads the Job from a ConfigMap or a Secret.
	// +optional
	ValueFrom bootstrapv1.ValueSource `json:"valueFrom,omitempty,omitzero"`

	// interval is how long Omni waits before it runs a failed check again. Unset, Omni chooses.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >= duration('5s')",message="must be a duration of 5s or more, such as 30s"
	Interval *metav1.Duration `json:"interval,omitempty"`

	// id is the check's ID in Omni, verbatim, to keep that of an adopted one. Unset, it is made from the name.
	// +optional
	// +kubebuilder:validation:MaxLength=236
	// +kubebuilder:validation:Pattern=`^[-a-z0-9.]*[a-z0-9]$`
	ID string `json:"id,omitempty"`

	bootstrapv1.Descriptors `json:",inline"`
}
