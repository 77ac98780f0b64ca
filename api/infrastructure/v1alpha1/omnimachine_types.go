package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	// OmniMachineKind is the kind of OmniMachine.
	OmniMachineKind = "OmniMachine"

	// OmniProviderIDPrefix and a host's ID make the default providerID.
	OmniProviderIDPrefix = "omni://"

	// OmniMachineFinalizer holds an OmniMachine until its host is wiped and no longer reserved.
	OmniMachineFinalizer = shared.KeyPrefix + "omni-host"
)

// Reasons of an OmniMachine's Ready condition, besides those of its connection and WaitingForOwner.
const (
	// WaitingForControlPlaneReason means that the Cluster has no OmniControlPlane that has reached Omni,
	// or that it is suspended.
	WaitingForControlPlaneReason = "WaitingForControlPlane"
	// ConnectionMismatchReason means that connectionRef names another connection than the control plane's.
	ConnectionMismatchReason = "ConnectionMismatch"
	// NoFreeHostReason means that no host that the machine may take is free. It takes the next that is.
	NoFreeHostReason = "NoFreeHost"
	// InvalidPoolReason means that the class is missing or provisioned by Omni, or a selector cannot be read.
	InvalidPoolReason = "InvalidPool"
	// HostReservedReason means that a host is reserved, and the control plane has yet to add it to the cluster.
	HostReservedReason = "HostReserved"
	// HostJoinedReason means that the host is in the cluster and connected to Omni.
	HostJoinedReason = "HostJoined"
	// HostDisconnectedReason means that the host is in the cluster, and Omni cannot reach it.
	HostDisconnectedReason = "HostDisconnected"
	// HostLostReason means that the host had joined, and is now unregistered or someone else's.
	HostLostReason = "HostLost"
	// HostInUseReason means that the machine is being deleted, and its host is not wiped yet.
	HostInUseReason = "HostInUse"
)

// OmniMachineSpec describes one registered host.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.connectionRef) || (has(self.connectionRef) && self.connectionRef == oldSelf.connectionRef)",message="connectionRef cannot change once it is set"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID == oldSelf.ownerID)",message="ownerID cannot change once it is set"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.providerID) && self.providerID == oldSelf.providerID)",message="providerID cannot change once it is set"
// +kubebuilder:validation:XValidation:rule="!has(self.providerID) || has(self.machineID) || has(self.reservedID)",message="providerID can be given only together with machineID"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || !has(oldSelf.reservedID) || (has(self.reservedID) && self.reservedID == oldSelf.reservedID)",message="reservedID cannot change once the host has joined; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(self.reservedID) || !has(self.machineID) || self.machineID.lowerAscii() == self.reservedID",message="machineID cannot change once its host is reserved; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(self.reservedID) || !has(self.hosts) || self.hosts.exists(h, h.id.lowerAscii() == self.reservedID)",message="hosts must keep the reserved host; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.reservedID) || (has(self.hosts) == has(oldSelf.hosts) && (!has(self.hosts) || self.hosts.all(h, h.id.lowerAscii() != oldSelf.reservedID || oldSelf.hosts.exists(o, o.id == h.id && (has(o.install) && has(o.install.disk) ? has(h.install) && has(h.install.disk) && h.install.disk == o.install.disk : !has(h.install) || !has(h.install.disk))))))",message="the reserved host's install.disk cannot change; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || !has(oldSelf.reservedID) || (has(self.machineClass) == has(oldSelf.machineClass) && (!has(self.machineClass) || self.machineClass == oldSelf.machineClass) && has(self.selector) == has(oldSelf.selector) && (!has(self.selector) || self.selector == oldSelf.selector))",message="machineClass and selector cannot change once the host has joined; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || !has(oldSelf.reservedID) || !has(self.hosts) || !has(oldSelf.hosts) || (size(self.hosts) == size(oldSelf.hosts) && self.hosts.all(h, h.id.lowerAscii() == oldSelf.reservedID || h in oldSelf.hosts))",message="the other hosts cannot change once the reserved one has joined; edit the template"
type OmniMachineSpec struct {
	OmniMachineSettings `json:",inline"`

	// ownerID is the random ID from which the mark on the reserved host derives. The controller sets it.
	// +optional
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-z-]+$`
	OwnerID string `json:"ownerID,omitempty"`

	// reservedID is the ID in Omni of the reserved host. The controller sets it, and picks another host if
	// Omni gives this one to someone else before it has joined.
	// +optional
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	ReservedID string `json:"reservedID,omitempty"`

	// providerID is what the host's kubelet reports. The controller sets it to omni://<ID> once the host has
	// joined. Give it, with machineID, to keep the one that an existing Node has.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ProviderID string `json:"providerID,omitempty"`
}

// ProviderIDOf returns the providerID that the machine has, or will have once the host has joined.
func (s OmniMachineSpec) ProviderIDOf(id string) string {
	return cmp.Or(s.ProviderID, OmniProviderIDPrefix+id)
}

// OmniMachineStatus is the observed state of an OmniMachine.
type OmniMachineStatus struct {
	// conditions are Ready, which is true while the host is in the cluster and connected, and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API that the host has joined, and will not be exchanged for another.
	// +optional
	Initialization InitializationStatus `json:"initialization,omitempty,omitzero"`

	// identity is the reserved host. It is never disposable.
	// +optional
	Identity *MachineIdentity `json:"identity,omitempty"`

	// addresses are the host's name and addresses, as Omni reports them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`
}

// OmniMachine gives a Machine a host that is already registered in Omni.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"cluster.x-k8s.io/v1beta2=v1alpha1","omnebula.cluster.x-k8s.io/orphanable=true"}
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=".spec.reservedID"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OmniMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec OmniMachineSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status OmniMachineStatus `json:"status,omitempty,omitzero"`
}

// ConnectionName returns the name of the connection, or "" while the machine has none.
func (m *OmniMachine) ConnectionName() string {
	if m.Spec.ConnectionRef == nil {
		return ""
	}
	return m.Spec.ConnectionRef.Name
}

// GetConditions returns the status conditions.
func (m *OmniMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions replaces the status conditions.
func (m *OmniMachine) SetConditions(conditions []metav1.Condition) { m.Status.Conditions = conditions }

// IsOmniMachine reports whether a Machine's infrastructure reference names an OmniMachine.
func IsOmniMachine(ref clusterv1.ContractVersionedObjectReference) bool {
	return ref.APIGroup == GroupVersion.Group && ref.Kind == OmniMachineKind
}

// OmniMachineList is a list of OmniMachine objects.
//
// +kubebuilder:object:root=true
type OmniMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OmniMachine `json:"items"`
}
