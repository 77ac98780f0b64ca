package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/omnebula/omnebula/api/shared"
)

// OpenNebulaReference picks an OpenNebula object by name or by ID.
//
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.id)",message="set exactly one of name and id"
type OpenNebulaReference struct {
	// name is looked up among the objects that the connection's user can see. The user's own object
	// comes first; a name that only several other owners have is reported as ambiguous.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Name string `json:"name,omitempty"`

	// id is the object's numeric ID.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ID *int32 `json:"id,omitempty"`
}

// OpenNebulaMachineSettings describes a VM. It is the part of a machine's spec that a template can hold.
//
// +kubebuilder:validation:XValidation:rule="has(self.template) || has(self.image)",message="set image, or a base template that has a disk"
// +kubebuilder:validation:XValidation:rule="has(self.template) || has(self.memory)",message="set memory, or a base template that has it"
// +kubebuilder:validation:XValidation:rule="has(self.template) || has(self.cpu) || has(self.vcpu)",message="set cpu or vcpu, or a base template that has them"
// +kubebuilder:validation:XValidation:rule="!self.?secureBoot.orValue(false) || (has(self.firmware) ? self.firmware != 'BIOS' : has(self.template))",message="secureBoot needs a UEFI firmware"
type OpenNebulaMachineSettings struct {
	// connectionRef names the OpenNebulaConnection, in this namespace, that the VM is made through.
	// When unset, the controller copies it from the OpenNebulaCluster.
	// +optional
	ConnectionRef *shared.LocalReference `json:"connectionRef,omitempty"`

	// template is an OpenNebula VM template to start from. The other fields override it, and whatever
	// they leave unset stays as the template has it.
	// +optional
	Template *OpenNebulaReference `json:"template,omitempty"`

	// image is the image of the boot disk. It replaces the image of the base template's first disk.
	// +optional
	Image *OpenNebulaImageSource `json:"image,omitempty"`

	// cpu is the share of the host's processors reserved for the VM, such as 2, "0.5" or 500m.
	// When neither this nor the base template sets it, it equals vcpu.
	// +optional
	// +kubebuilder:validation:XValidation:rule="isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('10m')) >= 0 && quantity(string(self)).compareTo(quantity('1024')) <= 0",message="must be between 10m and 1024"
	CPU *resource.Quantity `json:"cpu,omitempty"`

	// vcpu is the number of processors that the guest sees.
	// When neither this nor the base template sets it, it is cpu rounded up.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	VCPU int32 `json:"vcpu,omitempty"`

	// memory is the guest's memory, from 64Mi to 64Ti, such as 4Gi. It is rounded up to whole MiB.
	// +optional
	// +kubebuilder:validation:XValidation:rule="isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('64Mi')) >= 0 && quantity(string(self)).compareTo(quantity('64Ti')) <= 0",message="must be between 64Mi and 64Ti; give a unit, as in 4Gi"
	Memory *resource.Quantity `json:"memory,omitempty"`

	// diskSize is the size of the boot disk, from 64Mi to 1Pi, such as 20Gi. It is rounded up to whole MiB
	// and cannot be less than the image's. When unset, the base template's or the image's size applies.
	// +optional
	// +kubebuilder:validation:XValidation:rule="isQuantity(string(self)) && quantity(string(self)).compareTo(quantity('64Mi')) >= 0 && quantity(string(self)).compareTo(quantity('1Pi')) <= 0",message="must be between 64Mi and 1Pi; give a unit, as in 20Gi"
	DiskSize *resource.Quantity `json:"diskSize,omitempty"`

	// networks gives the VM one NIC per entry, in this order. They replace the base template's NICs;
	// each keeps those settings of the NIC in its position that do not depend on the network.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Networks []OpenNebulaNetworkInterface `json:"networks,omitempty"`

	// extraDisks are attached after the boot disk and the base template's disks, in this order.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	ExtraDisks []OpenNebulaDisk `json:"extraDisks,omitempty"`

	// datastore is the system datastore that holds the VM's disks while it runs.
	// When unset, the scheduler chooses.
	// +optional
	Datastore *OpenNebulaReference `json:"datastore,omitempty"`

	// cpuModel is the processor that the guest sees, such as host-passthrough. Talos needs x86-64-v2,
	// which KVM's default model lacks.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9_.-]*$`
	CPUModel string `json:"cpuModel,omitempty"`

	// firmware is BIOS, UEFI, or the path of a UEFI firmware file that the hosts allow.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^(BIOS|UEFI|/[A-Za-z0-9_./-]+)$')",message="must be BIOS, UEFI or an absolute path"
	Firmware string `json:"firmware,omitempty"`

	// secureBoot turns the UEFI firmware's Secure Boot on or off.
	// +optional
	SecureBoot *bool `json:"secureBoot,omitempty"`

	// pciDevices are passed through to the guest, besides the base template's. Repeat an entry for several alike.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	PCIDevices []OpenNebulaPCIDevice `json:"pciDevices,omitempty"`

	// schedulingRequirements is an expression of OpenNebula's scheduler that a host must meet, such as
	// GPU = "yes". The base template's requirements and the failure domain's must be met too.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="!self.contains('$')",message="must hold no $, which OpenNebula would expand"
	SchedulingRequirements string `json:"schedulingRequirements,omitempty"`

	// context holds further variables for the guest, and overrides the base template's. They arrive as
	// written: $ expands nothing. Whoever can read the VM can read them.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,63}$'))",message="names must be up to 64 capital letters, digits and underscores"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !(k in ['USER_DATA', 'USERDATA', 'USER_DATA_ENCODING', 'USERDATA_ENCODING', 'SET_HOSTNAME', 'NETWORK', 'VMID']))",message="USER_DATA, its encoding, SET_HOSTNAME, NETWORK and VMID are set by the provider"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.matches('^(ETH[0-9]+_|(DISK_ID|FILES_DS)$)'))",message="OpenNebula rewrites DISK_ID, FILES_DS and ETH<n>_ variables; use the NIC's fields or a base template"
	Context map[string]OpenNebulaText `json:"context,omitempty"`

	// attributes are further attributes of the VM's template, for what has no field here.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Attributes []OpenNebulaAttribute `json:"attributes,omitempty"`
}
