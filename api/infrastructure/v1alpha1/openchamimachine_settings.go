package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

// OpenCHAMIXname is a node's ID in the inventory, such as x1000c0s0b0n0.
//
// +kubebuilder:validation:MaxLength=40
// +kubebuilder:validation:Pattern=`^x(0|[1-9][0-9]*)([a-z](0|[1-9][0-9]*))+$`
type OpenCHAMIXname string

// OpenCHAMIGroupLabel is the label of a group in the inventory.
//
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:Pattern=`^[a-z0-9:._-]+$`
type OpenCHAMIGroupLabel string

// OpenCHAMINodeSelector describes a pool. A node must meet every field that is set. Any unclaimed node of the
// pool may be powered off and have its disk overwritten, whatever it runs.
//
// +kubebuilder:validation:XValidation:rule="has(self.groups) || has(self.xnames) || has(self.role)",message="set groups, xnames or role: the whole inventory cannot be a pool"
type OpenCHAMINodeSelector struct {
	// groups selects the members of any of these groups.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Groups []OpenCHAMIGroupLabel `json:"groups,omitempty"`

	// xnames selects these nodes.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1024
	Xnames []OpenCHAMIXname `json:"xnames,omitempty"`

	// role selects nodes of this role, such as Compute. When unset, any role but Management will do.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Role string `json:"role,omitempty"`

	// architecture selects nodes that the inventory lists as X86 (amd64) or ARM (arm64). Static discovery
	// records none, and such nodes do not match.
	// +optional
	// +kubebuilder:validation:Enum=amd64;arm64
	Architecture string `json:"architecture,omitempty"`

	// excludeGroups leaves out the members of these groups. Those of the group "maintenance" are always left out.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	ExcludeGroups []OpenCHAMIGroupLabel `json:"excludeGroups,omitempty"`
}

// OpenCHAMIWipePolicy says whether a node may return to the pool unwiped.
//
// +kubebuilder:validation:Enum=Required;NotRequired
type OpenCHAMIWipePolicy string

// The wipe policies.
const (
	WipeRequired    OpenCHAMIWipePolicy = "Required"
	WipeNotRequired OpenCHAMIWipePolicy = "NotRequired"
)

// OpenCHAMICloudInitConsent allows cloud-init bootstrap data.
type OpenCHAMICloudInitConsent struct {
	// exposure must be Public. It acknowledges that anyone who reaches the metadata service can read the
	// bootstrap data, with its tokens and keys, until the node has joined.
	// +required
	// +kubebuilder:validation:Enum=Public
	Exposure string `json:"exposure,omitempty"`
}

// OpenCHAMIMachineSettings is what a user says about a bare-metal machine.
type OpenCHAMIMachineSettings struct {
	// connectionRef names the OpenCHAMIConnection, in this namespace. When unset, the controller copies that of
	// the OpenCHAMICluster. Under any other kind of cluster it must be set.
	// +optional
	ConnectionRef *shared.LocalReference `json:"connectionRef,omitempty"`

	// nodeSelector says which nodes the machine may take. It cannot change once the node may be running.
	// +required
	NodeSelector OpenCHAMINodeSelector `json:"nodeSelector,omitempty,omitzero"`

	// boot says what the node boots from the network. It cannot change once the node may be running.
	// +required
	Boot OpenCHAMIBoot `json:"boot,omitempty,omitzero"`

	// bootNetwork is the network that nodes boot from, such as 172.16.0.0/24. The boot script is proven for each
	// interface with an address in it. When unset, it is proven for each interface that has any address.
	// +optional
	// +kubebuilder:validation:MaxLength=49
	// +kubebuilder:validation:XValidation:rule="isCIDR(self)",message="must be a network such as 172.16.0.0/24"
	BootNetwork string `json:"bootNetwork,omitempty"`

	// cloudInit allows bootstrap data other than an OmniConfig's, which the metadata service then serves to
	// anyone on its network until the node has joined. When unset, such data is refused.
	// +optional
	CloudInit *OpenCHAMICloudInitConsent `json:"cloudInit,omitempty"`

	// wipe is Required by default: a node whose wipe Omni has not confirmed stays out of the pool until someone
	// clears it. NotRequired returns it as it is, which suits nodes without disks.
	// +optional
	Wipe OpenCHAMIWipePolicy `json:"wipe,omitempty"`
}
