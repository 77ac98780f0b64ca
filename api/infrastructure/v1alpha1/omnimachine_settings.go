package v1alpha1

import (
	"strings"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// OmniMachineSettings says which registered hosts a machine may take. It is the part of the spec that a
// template can hold. Whatever a host's install disk holds is lost when the host joins.
//
// +kubebuilder:validation:XValidation:rule="[has(self.machineID), has(self.hosts), has(self.machineClass), has(self.selector)].exists_one(isSet, isSet)",message="set exactly one of machineID, hosts, machineClass and selector"
type OmniMachineSettings struct {
	// connectionRef names the OmniConnection, in this namespace, that the host is reserved through.
	// It must be that of the OmniControlPlane, from which the controller copies it when unset.
	// +optional
	ConnectionRef *shared.LocalReference `json:"connectionRef,omitempty"`

	// machineID is the ID in Omni of the one host to take, which is its SMBIOS UUID. A host that is already
	// in this Cluster's Omni cluster is taken as it is.
	// +optional
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`
	MachineID string `json:"machineID,omitempty"`

	// hosts are taken in this order, the first that is free, each with settings of its own.
	// +optional
	// +listType=map
	// +listMapKey=id
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.id.lowerAscii() == b.id.lowerAscii()))",message="must list each id once"
	Hosts []OmniHost `json:"hosts,omitempty"`

	// machineClass names a machine class in Omni, of which any free host is taken. A class whose machines
	// Omni provisions itself is refused.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	MachineClass string `json:"machineClass,omitempty"`

	// selector takes any free host whose labels in Omni match. It is written as in a machine class, such as
	// "rack = a, gpu, omni.sidero.dev/arch in (amd64, arm64)".
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`\S`
	Selector string `json:"selector,omitempty"`
}

// OmniHost is one registered host, with the Talos settings that only it gets.
type OmniHost struct {
	// id is the host's ID in Omni, which is its SMBIOS UUID.
	// +required
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`
	ID string `json:"id"`

	bootstrapv1.HostSettings `json:",inline"`
}

// SettingsOf returns what hosts lists for the host, or nil.
func (s OmniMachineSettings) SettingsOf(id string) *bootstrapv1.HostSettings {
	for i := range s.Hosts {
		if strings.EqualFold(s.Hosts[i].ID, id) {
			return &s.Hosts[i].HostSettings
		}
	}
	return nil
}
