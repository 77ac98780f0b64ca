package v1alpha1

// OpenNebulaNetworkInterface is one NIC of a VM, given by the virtual network that it takes its lease from.
//
// +kubebuilder:validation:XValidation:rule="[has(self.ip), has(self.ip6), has(self.addressesFromPools)].filter(x, x).size() <= 1",message="set at most one of ip, ip6 and addressesFromPools: OpenNebula picks a lease by one address, and a dual-stack range adds the other"
type OpenNebulaNetworkInterface struct {
	OpenNebulaReference `json:",inline"`

	// ip is the IPv4 address to lease, from one of the network's ranges. Only one VM can have it, so a
	// template with it serves one machine at a time; for more, use addressesFromPools or a reservation.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 4",message="must be an IPv4 address, without a prefix length"
	IP string `json:"ip,omitempty"`

	// ip6 is like ip, for an IPv6 address from a static range. OpenNebula leases none by address from a SLAAC range.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 6",message="must be an IPv6 address, without a prefix length"
	IP6 string `json:"ip6,omitempty"`

	// addressesFromPools names the pool of a Cluster API IPAM provider that chooses the address to lease.
	// The pool's addresses must lie in the network's ranges. A NIC has one lease, so it takes one pool.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1
	AddressesFromPools []AddressPoolReference `json:"addressesFromPools,omitempty"`

	// gateway is the guest's IPv4 gateway, in place of the pool's and the network's.
	// +optional
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 4",message="must be an IPv4 address"
	Gateway string `json:"gateway,omitempty"`

	// gateway6 is the guest's IPv6 gateway, in place of the pool's and the network's.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	// +kubebuilder:validation:XValidation:rule="isIP(self) && ip(self).family() == 6",message="must be an IPv6 address"
	Gateway6 string `json:"gateway6,omitempty"`

	// dns are the addresses of the guest's name servers, in place of the network's.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=45
	// +kubebuilder:validation:XValidation:rule="self.all(server, isIP(server))",message="must be IP addresses"
	DNS []string `json:"dns,omitempty"`

	// securityGroups are added to those of the network and of the base template's NIC. Groups only allow,
	// so they restrict nothing while the network has OpenNebula's default group.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	SecurityGroups []OpenNebulaReference `json:"securityGroups,omitempty"`

	// attributes are further fields of the NIC, such as MODEL or VIRTIO_QUEUES.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.all(k, !(k in ['NETWORK', 'NETWORK_ID', 'NETWORK_UNAME', 'NETWORK_UID', 'NETWORK_MODE', 'IP', 'IP6', 'GATEWAY', 'GATEWAY6', 'DNS', 'SECURITY_GROUPS']))",message="the network, addresses, gateways, DNS and security groups have fields of their own"
	Attributes OpenNebulaFields `json:"attributes,omitempty"`
}

// AddressPoolReference names a pool of a Cluster API IPAM provider.
type AddressPoolReference struct {
	// apiGroup is the pool's API group, such as ipam.cluster.x-k8s.io.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	APIGroup string `json:"apiGroup,omitempty"`

	// kind is the pool's kind, such as InClusterIPPool.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$`
	Kind string `json:"kind,omitempty"`

	// name is the pool's name.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name,omitempty"`
}

// OpenNebulaDisk is a disk besides the boot disk. It is destroyed with the VM, unless its image is persistent.
//
// +kubebuilder:validation:XValidation:rule="has(self.size) || has(self.image)",message="set size for an empty disk, or image"
type OpenNebulaDisk struct {
	// image is what the disk starts from. Without one the disk is empty.
	// +optional
	Image *OpenNebulaReference `json:"image,omitempty"`

	// size is the disk's size, from 1Mi to 1Pi, such as 100Gi. It is rounded up to whole MiB.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="isQuantity(self) && quantity(self).compareTo(quantity('1Mi')) >= 0 && quantity(self).compareTo(quantity('1Pi')) <= 0",message="must be between 1Mi and 1Pi; give a unit, as in 100Gi"
	Size string `json:"size,omitempty"`

	// attributes are further fields of the DISK, such as FORMAT, CACHE or DEV_PREFIX.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.all(k, !(k in ['IMAGE', 'IMAGE_ID', 'IMAGE_UNAME', 'IMAGE_UID', 'SIZE']))",message="the image and the size have fields of their own"
	Attributes OpenNebulaFields `json:"attributes,omitempty"`
}

// OpenNebulaPCIDevice asks for one of a host's PCI devices, such as a GPU. IDs are written as lspci -n shows them.
//
// +kubebuilder:validation:XValidation:rule="has(self.shortAddress) != (has(self.vendor) || has(self.device) || has(self.class))",message="set either shortAddress, or some of vendor, device and class"
type OpenNebulaPCIDevice struct {
	// vendor is the vendor's ID, such as "10de".
	// +optional
	Vendor PCIID `json:"vendor,omitempty"`

	// device is the device's ID, such as "20b5".
	// +optional
	Device PCIID `json:"device,omitempty"`

	// class is the class's ID, such as "0302".
	// +optional
	Class PCIID `json:"class,omitempty"`

	// shortAddress is the device's place in its host, such as "3b:00.0".
	// +optional
	// +kubebuilder:validation:MaxLength=7
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$`
	ShortAddress string `json:"shortAddress,omitempty"`

	// attributes are further fields of the PCI attribute, such as the PROFILE of a virtual GPU.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.all(k, !(k in ['VENDOR', 'DEVICE', 'CLASS', 'SHORT_ADDRESS']))",message="vendor, device, class and shortAddress have fields of their own"
	Attributes OpenNebulaFields `json:"attributes,omitempty"`
}

// PCIID is four hexadecimal digits.
//
// +kubebuilder:validation:MaxLength=4
// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{4}$`
type PCIID string
