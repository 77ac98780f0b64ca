package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/api/shared"
)

// OpenNebulaClusterSpec holds what the machines of one cluster share.
//
// +kubebuilder:validation:XValidation:rule="!has(self.router) || has(self.networks)",message="router needs networks"
// +kubebuilder:validation:XValidation:rule="!has(self.virtualIP) || has(self.networks)",message="virtualIP needs networks"
// +kubebuilder:validation:XValidation:rule="!has(self.loadBalancer) || has(self.router)",message="loadBalancer needs router"
// +kubebuilder:validation:XValidation:rule="!has(self.loadBalancer) || !has(self.virtualIP)",message="set at most one of loadBalancer and virtualIP"
// +kubebuilder:validation:XValidation:rule="has(self.router) || !(self.?networks.?public.?floatingIP.hasValue() || self.?networks.?private.?floatingIP.hasValue() || self.?networks.?public.?floatingOnly.orValue(false) || self.?networks.?private.?floatingOnly.orValue(false))",message="floatingIP and floatingOnly need router; virtualIP reserves an address without one"
// +kubebuilder:validation:XValidation:rule="!self.?networks.?private.?floatingOnly.orValue(false) && (!self.?networks.?public.?floatingOnly.orValue(false) || has(self.networks.private))",message="the router's VMs need their own addresses on the machines' network, so only a public network beside a private one can be floatingOnly"
// +kubebuilder:validation:XValidation:rule="!(self.?router.?nat.orValue(false) || self.?router.?dns.orValue(false) || self.?router.?nameservers.hasValue()) || (self.?networks.?public.hasValue() && self.?networks.?private.hasValue())",message="the router's nat, dns and nameservers need both a public and a private network"
type OpenNebulaClusterSpec struct {
	// connectionRef names the OpenNebulaConnection, in this namespace, that the cluster's machines use
	// unless they name their own. It cannot change once the cluster is provisioned.
	// +required
	ConnectionRef shared.LocalReference `json:"connectionRef"`

	// controlPlaneEndpoint is the address of the cluster's Kubernetes API, if you provide one yourself.
	// When unset, the controller sets it to the load balancer or the virtual IP, except with an
	// OmniControlPlane, which publishes Omni's proxy. It cannot change once the cluster is provisioned.
	// +optional
	// +kubebuilder:validation:XValidation:rule="has(self.host) && has(self.port)",message="set both host and port"
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// networks are where the router is, and machines that name no network themselves.
	// They cannot change once the router or the virtual IP has its addresses.
	// +optional
	Networks OpenNebulaClusterNetworks `json:"networks,omitempty,omitzero"`

	// router asks for a virtual router on the networks. It can be added later, but not removed.
	// +optional
	Router *OpenNebulaRouter `json:"router,omitempty"`

	// loadBalancer asks the router to balance ports over the control-plane machines, on its floating
	// address in the public network, or in the private one if there is no other.
	// +optional
	LoadBalancer *OpenNebulaLoadBalancer `json:"loadBalancer,omitempty"`

	// virtualIP reserves an address for the control-plane machines to share. It can be added later, but not removed.
	// +optional
	VirtualIP *OpenNebulaVirtualIP `json:"virtualIP,omitempty"`

	// ownerID is the random ID from which the cluster's ownership mark derives. The controller sets it.
	// +optional
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-z-]+$`
	OwnerID string `json:"ownerID,omitempty"`

	OpenNebulaPlacement `json:",inline"`
}

// InitializationStatus reports the end of first provisioning to Cluster API.
//
// +kubebuilder:validation:MinProperties=1
type InitializationStatus struct {
	// provisioned is true once the infrastructure has worked for the first time, and then stays true.
	// The Ready condition says whether it works now.
	// +optional
	Provisioned *bool `json:"provisioned,omitempty"`
}

// OpenNebulaClusterStatus is the observed state of an OpenNebulaCluster.
type OpenNebulaClusterStatus struct {
	// conditions are Ready, Recorded and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API that machines can be created.
	// +optional
	Initialization InitializationStatus `json:"initialization,omitempty,omitzero"`

	// router is the virtual router, once it has its addresses.
	// +optional
	Router *OpenNebulaRouterStatus `json:"router,omitempty"`

	// virtualIP is the reserved address.
	// +optional
	// +kubebuilder:validation:MaxLength=45
	VirtualIP string `json:"virtualIP,omitempty"`

	OpenNebulaPlacementStatus `json:",inline"`
}

// OpenNebulaCluster is the infrastructure of a Cluster whose machines are OpenNebula VMs.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=onec
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Connection",type=string,JSONPath=".spec.connectionRef.name"
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=".spec.controlPlaneEndpoint.host"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?initialization.?provisioned.orValue(false) || self.spec.connectionRef == oldSelf.spec.connectionRef",message="spec.connectionRef cannot change once the cluster is provisioned; edit the OpenNebulaConnection instead"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.spec.ownerID) || (has(self.spec.ownerID) && self.spec.ownerID == oldSelf.spec.ownerID)",message="spec.ownerID cannot change once it is set"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?initialization.?provisioned.orValue(false) || !has(oldSelf.spec.controlPlaneEndpoint) || (has(self.spec.controlPlaneEndpoint) && self.spec.controlPlaneEndpoint == oldSelf.spec.controlPlaneEndpoint)",message="spec.controlPlaneEndpoint cannot change once the cluster is provisioned"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.spec.router) || has(self.spec.router)",message="spec.router cannot be removed"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.spec.virtualIP) || has(self.spec.virtualIP)",message="spec.virtualIP cannot be removed"
// +kubebuilder:validation:XValidation:rule="!(oldSelf.?status.?router.hasValue() || oldSelf.?status.?virtualIP.hasValue()) || !has(oldSelf.spec.networks) || (has(self.spec.networks) && self.spec.networks == oldSelf.spec.networks)",message="spec.networks cannot change once the router or the virtual IP has its addresses"
// +kubebuilder:validation:XValidation:rule="!oldSelf.?status.?virtualIP.hasValue() || !has(oldSelf.spec.virtualIP) || !has(self.spec.virtualIP) || self.spec.virtualIP == oldSelf.spec.virtualIP",message="spec.virtualIP cannot change once the address is reserved"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.spec.loadBalancer) || !has(oldSelf.spec.controlPlaneEndpoint) || !has(self.spec.controlPlaneEndpoint) || !(self.spec.controlPlaneEndpoint.port in oldSelf.spec.loadBalancer.ports) || (has(self.spec.loadBalancer) && self.spec.controlPlaneEndpoint.port in self.spec.loadBalancer.ports)",message="spec.loadBalancer.ports must keep the port of spec.controlPlaneEndpoint"
type OpenNebulaCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec OpenNebulaClusterSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status OpenNebulaClusterStatus `json:"status,omitempty,omitzero"`
}

// ConnectionName returns the name of the connection.
func (c *OpenNebulaCluster) ConnectionName() string { return c.Spec.ConnectionRef.Name }

// GetConditions returns the status conditions.
func (c *OpenNebulaCluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the status conditions.
func (c *OpenNebulaCluster) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// OpenNebulaClusterList is a list of OpenNebulaCluster objects.
//
// +kubebuilder:object:root=true
type OpenNebulaClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenNebulaCluster `json:"items"`
}
