package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OpenCHAMIStage is how far a machine has got with its node.
//
// +kubebuilder:validation:Enum=Claiming;Claimed;Starting;Started;Joined;Stopped
// +kubebuilder:validation:MaxLength=16
type OpenCHAMIStage string

// The stages, in their order.
const (
	// StageClaiming means that the node is chosen, and a claim on it may exist.
	StageClaiming OpenCHAMIStage = "Claiming"
	// StageClaimed means that the node is held, and may have a boot entry. Nothing of the machine's runs on it.
	StageClaimed OpenCHAMIStage = "Claimed"
	// StageStarting means that the node was off and may be on by now. Only a release turns it off again.
	StageStarting OpenCHAMIStage = "Starting"
	// StageStarted means that the node was turned on.
	StageStarted OpenCHAMIStage = "Started"
	// StageJoined means that the node has joined, and nothing that it needed only for that is served any more.
	StageJoined OpenCHAMIStage = "Joined"
	// StageStopped means that the node has left its cluster and was turned off.
	StageStopped OpenCHAMIStage = "Stopped"
)

// OpenCHAMIAllocation records a machine's node.
//
// +kubebuilder:validation:XValidation:rule="oldSelf.stage in ['Claiming', 'Claimed'] || (has(self.macAddresses) == has(oldSelf.macAddresses) && (!has(self.macAddresses) || self.macAddresses == oldSelf.macAddresses))",message="macAddresses cannot change once the node may be running; replace the machine"
// +kubebuilder:validation:XValidation:rule="!self.?cloudInit.orValue(false) || oldSelf.?cloudInit.orValue(false) || self.stage in ['Claimed', 'Starting']",message="cloudInit is set by the controller, before it turns the node on"
// +kubebuilder:validation:XValidation:rule="self.?unwiped.orValue(false) == oldSelf.?unwiped.orValue(false) || (self.stage == 'Stopped' && oldSelf.stage != 'Stopped')",message="unwiped is set by the controller; to end a quarantine, wipe the node and delete its group in SMD"
type OpenCHAMIAllocation struct {
	// xname is the node.
	// +required
	Xname OpenCHAMIXname `json:"xname,omitempty"`

	// stage is how far the machine has got: Claiming, Claimed, Starting, Started, Joined or Stopped.
	// +required
	Stage OpenCHAMIStage `json:"stage,omitempty"`

	// macAddresses are those that the node had when it was claimed. Hardware with none of them is left alone.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=17
	// +kubebuilder:validation:items:Pattern=`^[0-9a-f]{2}(:[0-9a-f]{2}){5}$`
	MACAddresses []string `json:"macAddresses,omitempty"`

	// cloudInit is true from just before bootstrap data is given to the metadata service until it is withdrawn.
	// Unset it only if that service is gone for good: the machine then goes on without withdrawing the data.
	// +optional
	CloudInit bool `json:"cloudInit,omitempty"`

	// unwiped is true at the stage Stopped if Omni had not confirmed a wipe. The node then goes to quarantine.
	// +optional
	Unwiped bool `json:"unwiped,omitempty"`
}

// OpenCHAMIMachineSpec describes one bare-metal machine.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.allocation) || !has(oldSelf.connectionRef) || (has(self.connectionRef) && self.connectionRef == oldSelf.connectionRef)",message="connectionRef cannot change once a node is chosen"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID == oldSelf.ownerID)",message="ownerID cannot change once it is set"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.providerID) && self.providerID == oldSelf.providerID)",message="providerID cannot change once it is set"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || !has(oldSelf.allocation) || (has(self.allocation) && self.allocation.xname == oldSelf.allocation.xname)",message="allocation.xname cannot change once the node may be running; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || !has(oldSelf.allocation) || !has(self.allocation) || self.allocation.stage in [oldSelf.allocation.stage, 'Stopped'] || (self.allocation.stage == 'Joined' && oldSelf.allocation.stage != 'Stopped') || (self.allocation.stage == 'Started' && oldSelf.allocation.stage == 'Starting')",message="allocation.stage cannot go back: the node would be reset again"
// +kubebuilder:validation:XValidation:rule="!has(self.providerID) || has(self.allocation)",message="providerID is set by the controller; to ask for one node, use nodeSelector.xnames"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || self.nodeSelector == oldSelf.nodeSelector",message="nodeSelector cannot change once the node may be running; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || self.boot == oldSelf.boot",message="boot cannot change once the node may be running; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || has(self.cloudInit) == has(oldSelf.cloudInit)",message="cloudInit cannot change once the node may be running; replace the machine"
type OpenCHAMIMachineSpec struct {
	OpenCHAMIMachineSettings `json:",inline"`

	// allocation records the node. The controller sets it. It is in the spec so that it follows a move.
	// +optional
	Allocation OpenCHAMIAllocation `json:"allocation,omitempty,omitzero"`

	// ownerID is the random ID from which the ownership mark derives. The controller sets it.
	// +optional
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-z-]+$`
	OwnerID string `json:"ownerID,omitempty"`

	// providerID is openchami://<xname>/<name of this object>. The controller sets it before it turns the node on.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^openchami://[a-z0-9]+/[a-z0-9.-]+$`
	ProviderID string `json:"providerID,omitempty"`
}

// OpenCHAMIMachineStatus is the observed state of an OpenCHAMIMachine.
type OpenCHAMIMachineStatus struct {
	// conditions are Ready and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API that the node has been started.
	// +optional
	Initialization InitializationStatus `json:"initialization,omitempty,omitzero"`

	// identity is how Omni knows this machine: by its MAC addresses, since the inventory's UUID may be invented.
	// +optional
	Identity *MachineIdentity `json:"identity,omitempty"`

	// addresses are the node's host name and the addresses that the inventory has for it.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`

	// failureDomain is the failure domain of the OpenCHAMICluster that the node is in, if any.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	FailureDomain string `json:"failureDomain,omitempty"`
}

// OpenCHAMIMachine is the bare-metal node of a Machine, taken from an OpenCHAMI inventory.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=ochm
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"cluster.x-k8s.io/v1beta2=v1alpha1","omnebula.cluster.x-k8s.io/orphanable=true"}
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Node",type=string,JSONPath=".spec.allocation.xname"
// +kubebuilder:printcolumn:name="Stage",type=string,JSONPath=".spec.allocation.stage"
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.status.addresses[?(@.type=="InternalIP")].address`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenCHAMIMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec OpenCHAMIMachineSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status OpenCHAMIMachineStatus `json:"status,omitempty,omitzero"`
}

// ConnectionName returns the name of the connection, or "" while the machine has none.
func (m *OpenCHAMIMachine) ConnectionName() string {
	if m.Spec.ConnectionRef == nil {
		return ""
	}
	return m.Spec.ConnectionRef.Name
}

// GetConditions returns the status conditions.
func (m *OpenCHAMIMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions replaces the status conditions.
func (m *OpenCHAMIMachine) SetConditions(conditions []metav1.Condition) {
	m.Status.Conditions = conditions
}

// OpenCHAMIMachineList is a list of OpenCHAMIMachine objects.
//
// +kubebuilder:object:root=true
type OpenCHAMIMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenCHAMIMachine `json:"items"`
}
