package v1alpha1

// OpenNebulaRouter is a virtual router on the cluster's networks, run by OpenNebula's Virtual Router appliance.
// A change to anything but replicas replaces its VMs; the floating addresses stay.
//
// +kubebuilder:validation:XValidation:rule="has(self.template) != has(self.image)",message="set exactly one of template and image"
type OpenNebulaRouter struct {
	// template is a VM template with VROUTER=YES that the router's VMs start from.
	// +optional
	Template *OpenNebulaReference `json:"template,omitempty"`

	// image is the appliance's image, for VMs with 1 CPU and 512 MiB of memory.
	// +optional
	Image *OpenNebulaImageSource `json:"image,omitempty"`

	// replicas is the number of VMs. One holds the floating addresses, and the others stand by.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=8
	Replicas int32 `json:"replicas,omitempty"`

	// nat hides the private network behind the router's public address. It is on unless set to false,
	// and needs both networks.
	// +optional
	NAT *bool `json:"nat,omitempty"`

	// dns makes the router the name server of the private network. It is on unless set to false,
	// and needs both networks.
	// +optional
	DNS *bool `json:"dns,omitempty"`

	// nameservers are where the router forwards DNS queries. When unset, it uses those of the public
	// network, or else the root servers.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=45
	// +kubebuilder:validation:items:XValidation:rule="isIP(self)",message="must be an IP address"
	Nameservers []string `json:"nameservers,omitempty"`

	// vrrpID must differ between the routers of one network. When unset, it is the router's ID modulo 255, plus 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=255
	VRRPID int32 `json:"vrrpID,omitempty"`

	// context holds more context variables for the appliance, such as ONEAPP_VNF_NAT4_PORT_FWD0. They
	// override the template's and those that the fields above give.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,127}$'))",message="names must be upper-case letters, digits and underscores"
	// +kubebuilder:validation:XValidation:rule="self.all(k, !k.startsWith('ONEAPP_VNF_HAPROXY_') && k != 'NETWORK')",message="NETWORK and ONEAPP_VNF_HAPROXY_* are set by the controller; use loadBalancer"
	Context map[string]OpenNebulaRouterContextValue `json:"context,omitempty"`
}

// OpenNebulaRouterContextValue is the value of a router's context variable.
//
// +kubebuilder:validation:MaxLength=16384
// +kubebuilder:validation:XValidation:rule="!self.contains('$') && !self.contains(']]>') && !self.endsWith('\\\\')",message="OpenNebula would alter a value that holds $ or ]]> or ends in a backslash; use a variable that takes base64, such as START_SCRIPT_BASE64"
type OpenNebulaRouterContextValue string

// OpenNebulaLoadBalancer is HAProxy on the router, in front of the control-plane machines.
type OpenNebulaLoadBalancer struct {
	// ports are the TCP ports that are passed on to the same port of the control-plane machines.
	// The first is that of the Kubernetes API.
	// +optional
	// +listType=atomic
	// +kubebuilder:default={6443}
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:Minimum=1
	// +kubebuilder:validation:items:Maximum=65535
	// +kubebuilder:validation:XValidation:rule="self.all(p, self.exists_one(q, q == p))",message="a port is listed twice"
	Ports []int32 `json:"ports,omitempty"`
}

// OpenNebulaRouterStatus is the observed state of a cluster's router.
type OpenNebulaRouterStatus struct {
	// id is the virtual router's ID in OpenNebula.
	// +required
	// +kubebuilder:validation:Minimum=0
	ID int32 `json:"id"`

	// publicIP is the floating address on the public network.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	PublicIP string `json:"publicIP,omitempty"`

	// privateIP is the floating address on the private network.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	PrivateIP string `json:"privateIP,omitempty"`

	// runningReplicas is the number of the router's VMs that run.
	// +required
	// +kubebuilder:validation:Minimum=0
	RunningReplicas int32 `json:"runningReplicas"`

	// backends are the addresses that every running VM's load balancer was last known to have.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=45
	Backends []string `json:"backends,omitempty"`
}
