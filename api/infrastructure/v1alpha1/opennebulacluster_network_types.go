package v1alpha1

// OpenNebulaClusterNetworks are the existing virtual networks of a cluster. Its machines are on the private
// one, or on the public one if there is no other.
//
// +kubebuilder:validation:MinProperties=1
type OpenNebulaClusterNetworks struct {
	// public is the network that leads out of the cluster. The load balancer listens on it.
	// +optional
	Public *OpenNebulaClusterNetwork `json:"public,omitempty"`

	// private is the network of the machines, behind the router if there is one.
	// +optional
	Private *OpenNebulaClusterNetwork `json:"private,omitempty"`
}

// OpenNebulaClusterNetwork is a virtual network and how a cluster uses it.
type OpenNebulaClusterNetwork struct {
	OpenNebulaReference `json:",inline"`

	// floatingIP is the IPv4 address that the router's VMs share on this network. When unset, OpenNebula picks one.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 4",message="must be an IPv4 address"
	FloatingIP string `json:"floatingIP,omitempty"`

	// floatingOnly gives the router's VMs no address of their own on this network, which saves scarce ones.
	// +optional
	FloatingOnly *bool `json:"floatingOnly,omitempty"`

	// gateway replaces the network's IPv4 gateway for the cluster's VMs. When unset, machines behind a router get the router.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 4",message="must be an IPv4 address"
	Gateway string `json:"gateway,omitempty"`

	// dns replaces the network's name servers for the cluster's VMs. When unset, machines behind a router get the router.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:MaxLength=45
	// +kubebuilder:validation:items:XValidation:rule="isIP(self)",message="must be an IP address"
	DNS []string `json:"dns,omitempty"`
}

// OpenNebulaVirtualIP is an address of the machines' network that is reserved, so that no VM is given it.
// The machines must announce it themselves, with kube-vip or as a Talos VIP.
type OpenNebulaVirtualIP struct {
	// address is the IPv4 address to reserve. When unset, OpenNebula picks one.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 4",message="must be an IPv4 address"
	Address string `json:"address,omitempty"`

	// port is the port of the Kubernetes API at that address.
	// +optional
	// +kubebuilder:default=6443
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`
}

// OfMachines returns the network that machines are on by default, or nil.
func (n OpenNebulaClusterNetworks) OfMachines() *OpenNebulaClusterNetwork {
	if n.Private != nil {
		return n.Private
	}
	return n.Public
}
