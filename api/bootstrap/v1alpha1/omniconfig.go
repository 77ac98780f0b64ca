package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	// OmniConfigKind is the kind of OmniConfig.
	OmniConfigKind = "OmniConfig"

	// OmniConfigFinalizer holds an OmniConfig until nothing of its machine is left in Omni.
	OmniConfigFinalizer = shared.KeyPrefix + "omniconfig"

	// IdentityHook holds a Machine's infrastructure until the OmniConfig has recorded which Omni machine it is.
	IdentityHook = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/omnebula-identity"

	// DefaultJoinTokenKey is the key of the join token in its Secret.
	DefaultJoinTokenKey = "token"
)

// Reasons of an OmniConfig's Ready condition, besides those of its connection.
const (
	// WaitingForControlPlaneReason means that the Cluster has no OmniControlPlane to name the connection.
	WaitingForControlPlaneReason = "WaitingForControlPlane"
	// InvalidConfigReason means that a patch is not valid Talos configuration.
	InvalidConfigReason = "InvalidConfig"
	// JoinTokenUnavailableReason means that the join token's Secret or key is missing.
	JoinTokenUnavailableReason = "JoinTokenUnavailable"
	// DataSecretTakenReason means that someone else's Secret has the name of the bootstrap data.
	DataSecretTakenReason = "DataSecretTaken"
	// MachineInUseReason means that the OmniConfig is being deleted, but its machine has yet to go.
	MachineInUseReason = "MachineInUse"
	// UnregisteringReason means that Omni is removing the destroyed machine.
	UnregisteringReason = "Unregistering"
)

// OmniConfigSpec describes how one machine joins Omni, and its own Talos settings.
type OmniConfigSpec struct {
	// joinTokenSecretRef names an Omni join token; its key defaults to "token". Unset, Omni's default token
	// is used. It is read until the machine has been provisioned, and cannot change after that.
	// +optional
	JoinTokenSecretRef shared.SecretKeyReference `json:"joinTokenSecretRef,omitempty,omitzero"`

	// install says where Talos is installed.
	// +optional
	Install Install `json:"install,omitempty,omitzero"`

	TalosSettings `json:",inline"`

	// These go on the machine's MachineSetNode in Omni.
	Descriptors `json:",inline"`

	// locked keeps configuration changes and upgrades from a worker, and so holds up an upgrade of the cluster.
	// Deleting the Machine still removes it. Omni cannot lock a control-plane machine.
	// +optional
	Locked bool `json:"locked,omitempty"`
}

// Install says where Talos is installed.
type Install struct {
	// disk is the device to install to, such as /dev/vda; whatever it holds is lost. Unset, Omni takes the
	// disk that Talos runs from, or else the smallest one over 5 GB.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^/dev/[!-~]+$`
	Disk string `json:"disk,omitempty"`
}

// OmniConfigStatus is the observed state of an OmniConfig.
type OmniConfigStatus struct {
	// conditions holds Ready, which is true once the bootstrap data exists, and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization is what Cluster API waits for before it provisions the machine.
	// +optional
	Initialization OmniConfigInitialization `json:"initialization,omitempty,omitzero"`

	// dataSecretName names the Secret with the bootstrap data.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	DataSecretName string `json:"dataSecretName,omitempty"`

	// connectionName is the OmniConnection of the cluster's control plane.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ConnectionName string `json:"connectionName,omitempty"`

	// omniClusterName is the cluster's name in Omni.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	OmniClusterName string `json:"omniClusterName,omitempty"`

	// machine is what the infrastructure machine last said of itself. It stays after that object is gone.
	// +optional
	Machine OmniMachineRecord `json:"machine,omitempty,omitzero"`
}

// OmniConfigInitialization is the part of the status that the Cluster API contract defines.
type OmniConfigInitialization struct {
	// dataSecretCreated is true once the bootstrap data exists.
	// +optional
	DataSecretCreated *bool `json:"dataSecretCreated,omitempty"`
}

// OmniMachineRecord ties a Machine to a machine in Omni.
type OmniMachineRecord struct {
	// id is the machine's ID in Omni.
	// +optional
	// +kubebuilder:validation:MaxLength=36
	ID string `json:"id,omitempty"`

	// providerID is what the machine's kubelet is told to report.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID,omitempty"`

	// infrastructureRef names the infrastructure machine.
	// +optional
	InfrastructureRef clusterv1.ContractVersionedObjectReference `json:"infrastructureRef,omitempty,omitzero"`

	// disposable is true if deleting the infrastructure machine destroys its disks.
	// +optional
	Disposable bool `json:"disposable,omitempty"`

	// leased is true if deleting the infrastructure machine returns it to a pool outside Omni.
	// +optional
	Leased bool `json:"leased,omitempty"`

	// gone is true once the machine is known to be destroyed, or returned.
	// +optional
	Gone bool `json:"gone,omitempty"`

	// host holds the settings that an OmniMachine lists for this very machine. They are laid over the spec.
	// +optional
	Host *HostSettings `json:"host,omitempty"`
}

// OmniConfig makes one machine join Omni and holds that machine's own Talos settings.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=omniconfigs,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Omni machine",type=string,JSONPath=`.status.machine.id`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?machine.?id.hasValue() || (has(self.spec) && has(self.spec.install) && has(self.spec.install.disk) ? self.spec.install.disk : 'unset') == (has(oldSelf.spec) && has(oldSelf.spec.install) && has(oldSelf.spec.install.disk) ? oldSelf.spec.install.disk : 'unset')",message="spec.install.disk cannot change once there is a machine; replace the Machine"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?machine.?providerID.hasValue() || (self.?spec.?joinTokenSecretRef.hasValue() == oldSelf.?spec.?joinTokenSecretRef.hasValue() && (!self.?spec.?joinTokenSecretRef.hasValue() || self.spec.joinTokenSecretRef == oldSelf.spec.joinTokenSecretRef))",message="spec.joinTokenSecretRef cannot change once the machine has its join data; replace the Machine"
type OmniConfig struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +optional
	Spec OmniConfigSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	Status OmniConfigStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (c *OmniConfig) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the conditions.
func (c *OmniConfig) SetConditions(conditions []metav1.Condition) { c.Status.Conditions = conditions }

// ConnectionName returns the name of the OmniConnection in use.
func (c *OmniConfig) ConnectionName() string { return c.Status.ConnectionName }

// NameOfOmniConfig returns the name of the OmniConfig that a Machine uses, or "".
func NameOfOmniConfig(machine *clusterv1.Machine) string {
	ref := machine.Spec.Bootstrap.ConfigRef
	if ref.APIGroup != GroupVersion.Group || ref.Kind != OmniConfigKind {
		return ""
	}
	return ref.Name
}

// OmniConfigList is a list of OmniConfigs.
// +kubebuilder:object:root=true
type OmniConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniConfig `json:"items"`
}
