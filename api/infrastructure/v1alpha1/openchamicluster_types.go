package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/api/shared"
)

// OpenCHAMIFailureDomain selects nodes that fail together. A node must meet both cabinets and groups, if set.
//
// +kubebuilder:validation:XValidation:rule="has(self.cabinets) || has(self.groups)",message="set cabinets or groups"
type OpenCHAMIFailureDomain struct {
	// name is what a Machine's spec.failureDomain refers to. It has the form of a label value.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$`
	Name string `json:"name"`

	// controlPlane says whether control-plane machines are spread to this domain. The default is true.
	// +optional
	ControlPlane *bool `json:"controlPlane,omitempty"`

	// cabinets selects the nodes in any of these cabinets, such as x1000.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=8
	// +kubebuilder:validation:items:Pattern=`^x(0|[1-9][0-9]*)$`
	Cabinets []string `json:"cabinets,omitempty"`

	// groups selects the members of any of these groups.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Groups []OpenCHAMIGroupLabel `json:"groups,omitempty"`
}

// OpenCHAMIClusterSpec holds what the machines of one cluster share.
type OpenCHAMIClusterSpec struct {
	// connectionRef names the OpenCHAMIConnection, in this namespace, that the cluster's machines use unless they
	// name their own. A change reaches new machines only.
	// +required
	ConnectionRef shared.LocalReference `json:"connectionRef"`

	// controlPlaneEndpoint is the address of the cluster's Kubernetes API, which you provide. Leave it unset with
	// an OmniControlPlane, which publishes Omni's proxy. It cannot change once it is set.
	// +optional
	// +kubebuilder:validation:XValidation:rule="has(self.host) && has(self.port)",message="set both host and port"
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// failureDomains are sets of nodes that fail independently. The control plane spreads over them, and a
	// MachineDeployment can name one. A change reaches new machines only.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []OpenCHAMIFailureDomain `json:"failureDomains,omitempty"`
}

// OpenCHAMIClusterStatus is the observed state of an OpenCHAMICluster.
type OpenCHAMIClusterStatus struct {
	// conditions are Ready, NodesCleared and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization tells Cluster API that machines can be created.
	// +optional
	Initialization InitializationStatus `json:"initialization,omitempty,omitzero"`

	// failureDomains are those of the spec, in the form that Cluster API reads.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`
}

// OpenCHAMICluster is the infrastructure of a Cluster whose machines are nodes of an OpenCHAMI inventory.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=ochc
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Connection",type=string,JSONPath=".spec.connectionRef.name"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.spec.controlPlaneEndpoint) || (has(self.spec.controlPlaneEndpoint) && self.spec.controlPlaneEndpoint == oldSelf.spec.controlPlaneEndpoint)",message="spec.controlPlaneEndpoint cannot change once it is set"
type OpenCHAMICluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec OpenCHAMIClusterSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status OpenCHAMIClusterStatus `json:"status,omitempty,omitzero"`
}

// ConnectionName returns the name of the connection.
func (c *OpenCHAMICluster) ConnectionName() string { return c.Spec.ConnectionRef.Name }

// GetConditions returns the status conditions.
func (c *OpenCHAMICluster) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the status conditions.
func (c *OpenCHAMICluster) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// OpenCHAMIClusterList is a list of OpenCHAMICluster objects.
//
// +kubebuilder:object:root=true
type OpenCHAMIClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenCHAMICluster `json:"items"`
}
