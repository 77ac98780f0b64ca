package v1alpha1

import (
	"cmp"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

// ClusterHelmReleaseKind is the kind of ClusterHelmRelease.
const ClusterHelmReleaseKind = "ClusterHelmRelease"

const (
	// RetryAnnotation on a ClusterHelmRelease has a failed release tried again whenever its value changes.
	RetryAnnotation = shared.KeyPrefix + "retry"
	// RepairDriftAnnotation exempts an object of a chart from drift repair, if its value is "false".
	RepairDriftAnnotation = shared.KeyPrefix + "repair-drift"
)

// Reasons of a ClusterHelmRelease, besides those of every delivery.
const (
	// InvalidValuesReason means that the values are malformed, past a limit, or not fit for the chart.
	InvalidValuesReason = "InvalidValues"
	// DownloadingReason means that the chart is being downloaded.
	DownloadingReason = "Downloading"
	// ChartUnavailableReason means that the chart could not be downloaded.
	ChartUnavailableReason = "ChartUnavailable"
	// ChartRefusedReason means that the chart or its repository's index is malformed or past a limit.
	ChartRefusedReason = "ChartRefused"
	// DependencyNotReadyReason means that a release in dependsOn is not ready in this cluster.
	DependencyNotReadyReason = "DependencyNotReady"
	// DependencyCycleReason means that dependsOn leads in a circle.
	DependencyCycleReason = "DependencyCycle"
	// DependentsRemainReason means that releases which depend on this one have to be uninstalled first.
	DependentsRemainReason = "DependentsRemain"
	// InstallingReason means that Helm is installing the release.
	InstallingReason = "Installing"
	// UpgradingReason means that Helm is upgrading the release.
	UpgradingReason = "Upgrading"
	// RollingBackReason means that Helm is returning to the last good revision.
	RollingBackReason = "RollingBack"
	// ReleaseBusyReason means that someone else's Helm operation on the release may still be running.
	ReleaseBusyReason = "ReleaseBusy"
	// InstallFailedReason means that the release has never been installed with success.
	InstallFailedReason = "InstallFailed"
	// UpgradeFailedReason means that the last upgrade failed. The message says whether it was rolled back.
	UpgradeFailedReason = "UpgradeFailed"
	// UninstallFailedReason means that the release could not be uninstalled.
	UninstallFailedReason = "UninstallFailed"
	// DriftNotRepairedReason means that an object differs from the chart's, and could not be reset.
	DriftNotRepairedReason = "DriftNotRepaired"
)

// ClusterHelmReleaseSpec says which chart is installed where.
// +kubebuilder:validation:XValidation:rule="has(self.releaseName) == has(oldSelf.releaseName) && (!has(self.releaseName) || self.releaseName == oldSelf.releaseName)",message="releaseName cannot change; make another ClusterHelmRelease"
type ClusterHelmReleaseSpec struct {
	Delivery `json:",inline"`

	// chart is the chart to install. Another name or version upgrades the release.
	// +required
	Chart HelmChart `json:"chart,omitempty,omitzero"`

	// releaseName is Helm's name for the release. Unset, it is this object's name. It cannot change.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	ReleaseName string `json:"releaseName,omitempty"`

	// namespace of the release in each cluster. It cannot change.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="namespace cannot change; make another ClusterHelmRelease"
	Namespace string `json:"namespace,omitempty"`

	// createNamespace makes the namespace where it is missing, which is the default. It is never deleted.
	// +optional
	CreateNamespace *bool `json:"createNamespace,omitempty"`

	// values are laid over those of valuesFrom and the chart's own. A null removes a key of the chart's.
	// All values together may take 1 MiB and nest 100 deep.
	// +optional
	// +kubebuilder:validation:Type=object
	Values *apiextensionsv1.JSON `json:"values,omitempty"`

	// valuesFrom reads values from Secrets and ConfigMaps of this object's namespace. Later entries win.
	// While one is missing, the releases stay as they are.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	ValuesFrom []ValuesSource `json:"valuesFrom,omitempty"`

	// literalValues is for values that hold untrusted text. If the chart or a subchart calls tpl, which runs text
	// as a template, an install or an upgrade is refused while a value or a key holds "{{".
	// +optional
	LiteralValues bool `json:"literalValues,omitempty"`

	// dependsOn names ClusterHelmReleases of this namespace that must be ready in a cluster before this one is
	// worked on there. They are not uninstalled from a cluster while this one is installed in it.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	DependsOn []shared.LocalReference `json:"dependsOn,omitempty"`

	// options says how the chart is installed, upgraded and kept.
	// +optional
	Options HelmOptions `json:"options,omitempty,omitzero"`

	// adopt takes over a release of this name that no add-on object has marked, and upgrades it to this chart and
	// these values. Unset, such a release is reported and left alone.
	// +optional
	Adopt bool `json:"adopt,omitempty"`
}

// ValuesSourceKind is the kind of an object that holds values.
// +kubebuilder:validation:Enum=Secret;ConfigMap
type ValuesSourceKind string

// The kinds that can hold values.
const (
	ValuesFromSecret    ValuesSourceKind = "Secret"
	ValuesFromConfigMap ValuesSourceKind = "ConfigMap"
)

// DefaultValuesKey is the key that a ValuesSource reads unless it names another.
const DefaultValuesKey = "values.yaml"

// ValuesSource names one key of a Secret or a ConfigMap.
type ValuesSource struct {
	// kind is Secret or ConfigMap.
	// +required
	Kind ValuesSourceKind `json:"kind,omitempty"`

	shared.LocalReference `json:",inline"`

	// key holds a YAML mapping, or with targetPath any text. The default is "values.yaml".
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key,omitempty"`

	// targetPath sets one value to the key's content, as a string that is not parsed. It is a list of keys joined
	// by dots, such as auth.password; a backslash makes the next character part of a key.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^([^.\\]|\\.)+(\.([^.\\]|\\.)+)*$`
	TargetPath string `json:"targetPath,omitempty"`
}

// ClusterHelmRelease keeps a Helm release in workload clusters.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=clusterhelmreleases,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move-hierarchy="
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="has(self.spec.releaseName) || size(self.metadata.name) <= 53",message="Helm allows 53 characters in a release's name; shorten the name or set spec.releaseName"
// +kubebuilder:printcolumn:name="Chart",type=string,JSONPath=`.spec.chart.name`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.chart.version`
// +kubebuilder:printcolumn:name="Clusters",type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterHelmRelease struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec ClusterHelmReleaseSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	Status DeliveryStatus `json:"status,omitempty,omitzero"`
}

// ReleaseName returns Helm's name for the release.
func (r *ClusterHelmRelease) ReleaseName() string { return cmp.Or(r.Spec.ReleaseName, r.Name) }

// GetConditions returns the conditions.
func (r *ClusterHelmRelease) GetConditions() []metav1.Condition { return r.Status.Conditions }

// SetConditions replaces the conditions.
func (r *ClusterHelmRelease) SetConditions(conditions []metav1.Condition) {
	r.Status.Conditions = conditions
}

// Delivery returns the part of the spec that picks clusters.
func (r *ClusterHelmRelease) Delivery() *Delivery { return &r.Spec.Delivery }

// DeliveryStatus returns the status.
func (r *ClusterHelmRelease) DeliveryStatus() *DeliveryStatus { return &r.Status }

// ClusterHelmReleaseList is a list of ClusterHelmReleases.
// +kubebuilder:object:root=true
type ClusterHelmReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterHelmRelease `json:"items"`
}
