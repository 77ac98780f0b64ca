package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OpenNebulaMachineSpec describes one VM. Once the VM exists, which providerID records, nothing in it can change.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.connectionRef) || (has(self.connectionRef) && self.connectionRef == oldSelf.connectionRef)",message="connectionRef cannot change once it is set"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID == oldSelf.ownerID)",message="ownerID cannot change once it is set"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.providerID) && self.providerID == oldSelf.providerID)",message="providerID cannot change once it is set"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.template) == has(oldSelf.template) && (!has(self.template) || self.template == oldSelf.template))",message="template cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.image) == has(oldSelf.image) && (!has(self.image) || self.image == oldSelf.image))",message="image cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.vcpu) == has(oldSelf.vcpu) && (!has(self.vcpu) || self.vcpu == oldSelf.vcpu))",message="vcpu cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.networks) == has(oldSelf.networks) && (!has(self.networks) || self.networks == oldSelf.networks))",message="networks cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.cpu) == has(oldSelf.cpu) && (!has(self.cpu) || quantity(string(self.cpu)).compareTo(quantity(string(oldSelf.cpu))) == 0))",message="cpu cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.memory) == has(oldSelf.memory) && (!has(self.memory) || quantity(string(self.memory)).compareTo(quantity(string(oldSelf.memory))) == 0))",message="memory cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.diskSize) == has(oldSelf.diskSize) && (!has(self.diskSize) || quantity(string(self.diskSize)).compareTo(quantity(string(oldSelf.diskSize))) == 0))",message="diskSize cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.datastore) == has(oldSelf.datastore) && (!has(self.datastore) || self.datastore == oldSelf.datastore))",message="datastore cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.cpuModel) == has(oldSelf.cpuModel) && (!has(self.cpuModel) || self.cpuModel == oldSelf.cpuModel))",message="cpuModel cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.firmware) == has(oldSelf.firmware) && (!has(self.firmware) || self.firmware == oldSelf.firmware))",message="firmware cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.secureBoot) == has(oldSelf.secureBoot) && (!has(self.secureBoot) || self.secureBoot == oldSelf.secureBoot))",message="secureBoot cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.pciDevices) == has(oldSelf.pciDevices) && (!has(self.pciDevices) || self.pciDevices == oldSelf.pciDevices))",message="pciDevices cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.schedulingRequirements) == has(oldSelf.schedulingRequirements) && (!has(self.schedulingRequirements) || self.schedulingRequirements == oldSelf.schedulingRequirements))",message="schedulingRequirements cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.context) == has(oldSelf.context) && (!has(self.context) || self.context == oldSelf.context))",message="context cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.attributes) == has(oldSelf.attributes) && (!has(self.attributes) || self.attributes == oldSelf.attributes))",message="attributes cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.extraDisks) == has(oldSelf.extraDisks) && (!has(self.extraDisks) || self.extraDisks == oldSelf.extraDisks))",message="extraDisks cannot change once the VM exists; replace the machine"
// +kubebuilder:validation:XValidation:rule="!has(self.adopt) || (has(self.providerID) && has(self.connectionRef))",message="adopt needs providerID and connectionRef"
// +kubebuilder:validation:XValidation:rule="has(self.adopt) == has(oldSelf.adopt) && (!has(self.adopt) || self.adopt.uuid == oldSelf.adopt.uuid)",message="adopt cannot be added or removed, nor its uuid changed"
type OpenNebulaMachineSpec struct {
	OpenNebulaMachineSettings `json:",inline"`

	// adopt takes over the VM in providerID, once the OmniControlPlane has taken over its cluster. The other
	// fields then only describe that VM. The command omnebula adopt writes it.
	// +optional
	Adopt *VMAdoption `json:"adopt,omitempty"`

	// ownerID is the random ID from which the VM's ownership mark and UUID derive. The controller sets it.
	// +optional
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-z-]+$`
	OwnerID string `json:"ownerID,omitempty"`

	// providerID is one://<VM ID>. The controller sets it as soon as the VM exists.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.matches('^one://(0|[1-9][0-9]{0,9})$')",message="must have the form one://<VM ID>"
	ProviderID string `json:"providerID,omitempty"`
}

// OpenNebulaMachineStatus is the observed state of an OpenNebulaMachine.
type OpenNebulaMachineStatus struct {
	// conditions are Ready, which is true only while the VM runs, BootstrapDataBlanked and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API that the VM has started.
	// +optional
	Initialization InitializationStatus `json:"initialization,omitempty,omitzero"`

	// identity is how Omni knows this machine. It is published before the VM exists.
	// +optional
	Identity *MachineIdentity `json:"identity,omitempty"`

	// addresses are the guest's host name and the addresses of the VM's leases.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`

	// vmState is the VM's state as last seen, in OpenNebula's words, such as PENDING, RUNNING or DONE.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	VMState string `json:"vmState,omitempty"`
}

// OpenNebulaMachine is the OpenNebula VM of a Machine.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=onem
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?identity.?disposable.orValue(false) || !has(self.spec.adopt) || !has(oldSelf.spec.adopt) || (has(self.spec.adopt.mark) == has(oldSelf.spec.adopt.mark) && (!has(self.spec.adopt.mark) || self.spec.adopt.mark == oldSelf.spec.adopt.mark))",message="spec.adopt.mark cannot change once the VM is taken over"
// +kubebuilder:metadata:labels={"cluster.x-k8s.io/v1beta2=v1alpha1","omnebula.cluster.x-k8s.io/orphanable=true"}
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Provider ID",type=string,JSONPath=".spec.providerID"
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=".status.vmState"
// +kubebuilder:printcolumn:name="Address",type=string,JSONPath=`.status.addresses[?(@.type=="InternalIP")].address`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="UUID",type=string,JSONPath=".status.identity.uuid",priority=10
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenNebulaMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec OpenNebulaMachineSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status OpenNebulaMachineStatus `json:"status,omitempty,omitzero"`
}

// ConnectionName returns the name of the connection, or "" while the machine has none.
func (m *OpenNebulaMachine) ConnectionName() string {
	if m.Spec.ConnectionRef == nil {
		return ""
	}
	return m.Spec.ConnectionRef.Name
}

// GetConditions returns the status conditions.
func (m *OpenNebulaMachine) GetConditions() []metav1.Condition { return m.Status.Conditions }

// SetConditions replaces the status conditions.
func (m *OpenNebulaMachine) SetConditions(conditions []metav1.Condition) {
	m.Status.Conditions = conditions
}

// OpenNebulaMachineList is a list of OpenNebulaMachine objects.
//
// +kubebuilder:object:root=true
type OpenNebulaMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenNebulaMachine `json:"items"`
}
