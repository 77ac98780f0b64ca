package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	// OmniControlPlaneKind is the kind of OmniControlPlane.
	OmniControlPlaneKind = "OmniControlPlane"

	// OmniControlPlaneFinalizer holds an OmniControlPlane until its Omni cluster and its Machines are gone.
	OmniControlPlaneFinalizer = shared.KeyPrefix + "omnicontrolplane"

	// MemberHook holds a Machine's infrastructure until the machine has left its Omni cluster.
	// Its value is the machine's ID in Omni.
	MemberHook = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/omnebula"

	// LeftAnnotation takes MemberHook's place on an adopted Machine that has left its Omni cluster, with the
	// same value. It lets infrastructure that was not yet taken over be destroyed.
	LeftAnnotation = shared.KeyPrefix + "left"

	// ClusterUUIDAnnotation records, on an OmniControlPlane, the Omni cluster that it brought up. While it is
	// there, a cluster that has vanished from Omni is reported and not made again, empty.
	ClusterUUIDAnnotation = shared.KeyPrefix + "cluster-uuid"
)

// OmniControlPlaneSpec is the desired state of an Omni cluster and of its control-plane machines.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID == oldSelf.ownerID)",message="ownerID cannot be changed or removed"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || (has(self.omniClusterName) && self.omniClusterName == oldSelf.omniClusterName)",message="omniClusterName cannot change once the cluster exists in Omni"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || self.connectionRef.name == oldSelf.connectionRef.name",message="connectionRef cannot change once the cluster exists in Omni"
// +kubebuilder:validation:XValidation:rule="has(self.bootstrapSpec) == has(oldSelf.bootstrapSpec) && (!has(self.bootstrapSpec) || self.bootstrapSpec == oldSelf.bootstrapSpec)",message="bootstrapSpec cannot be added, changed or removed: a backup is restored into a new cluster"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || self.?features.?diskEncryption.orValue(false) == oldSelf.?features.?diskEncryption.orValue(false)",message="features.diskEncryption cannot change once the cluster exists in Omni"
// +kubebuilder:validation:XValidation:rule="!has(self.ownerID) || has(self.omniClusterName)",message="ownerID needs omniClusterName"
// +kubebuilder:validation:XValidation:rule="self.?rollout.?maxSurge.orValue(1) == 1 || self.?replicas.orValue(1) >= 3",message="rollout.maxSurge 0 needs at least 3 replicas"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || has(self.adopt) == has(oldSelf.adopt)",message="adopt cannot be added or removed once the control plane has a cluster in Omni"
type OmniControlPlaneSpec struct {
	// replicas is the number of control-plane machines, and so of etcd members. They come and go one at a time.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:XValidation:rule="self in [1, 3, 5, 7, 9]",message="must be 1, 3, 5, 7 or 9: etcd needs an odd number of members"
	Replicas *int32 `json:"replicas,omitempty"`

	// version is the Kubernetes version of the whole cluster, such as v1.35.0. Omni must offer it for the Talos version.
	// A change upgrades the machines in place, by one minor version at most.
	// +required
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^v(0|[1-9][0-9]{0,3})([.](0|[1-9][0-9]{0,3})){2}(-[a-z]+[.](0|[1-9][0-9]{0,3}))?$')",message="must be a full version with a leading v, such as v1.35.0"
	Version string `json:"version,omitempty"`

	// machineTemplate describes the control plane's Machines.
	// +required
	MachineTemplate MachineTemplate `json:"machineTemplate,omitempty,omitzero"`

	ClusterSettings `json:",inline"`

	// omniClusterName is the cluster's name in Omni, where names are global. Unset, the controller fills in
	// <namespace>_<cluster>. It cannot change once the cluster exists in Omni.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]+$`
	OmniClusterName string `json:"omniClusterName,omitempty"`

	// adopt takes over a cluster that exists in Omni, and never makes one. The command omnebula adopt writes it.
	// It stays afterwards, as the record of which members have none of Omnebula's own patches.
	// +optional
	Adopt *Adoption `json:"adopt,omitempty"`

	// controlPlaneEndpoint is Omni's Kubernetes proxy. The controller sets it.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitempty,omitzero"`

	// ownerID is the random origin of the mark on everything that this object makes in Omni.
	// The controller sets it, once. Leave it out of manifests.
	// +optional
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-z-]+$`
	OwnerID string `json:"ownerID,omitempty"`
}

// OmniControlPlane is a Talos Kubernetes cluster in Omni. It owns the control-plane Machines, and keeps Omni's
// cluster template equal to all Machines of its Cluster.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=omnicontrolplanes,shortName=omnicp,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="!has(self.spec.adopt) || !has(oldSelf.spec.adopt) || !oldSelf.?status.?conditions.hasValue() || !oldSelf.status.conditions.exists(c, c.type == 'Adopted' && c.status == 'True') || (has(self.spec.adopt.marks) && has(oldSelf.spec.adopt.marks) ? self.spec.adopt.marks == oldSelf.spec.adopt.marks : size(self.spec.adopt.?marks.orValue([])) + size(oldSelf.spec.adopt.?marks.orValue([])) == 0)",message="spec.adopt.marks cannot change once the cluster is taken over"
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Available",type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name="Synced",type=string,JSONPath=`.status.conditions[?(@.type=="Synced")].status`
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="Current",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Up-to-date",type=integer,JSONPath=`.status.upToDateReplicas`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.version`
// +kubebuilder:printcolumn:name="Talos",type=string,JSONPath=`.spec.talos.version`
// +kubebuilder:printcolumn:name="Omni cluster",type=string,JSONPath=`.spec.omniClusterName`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OmniControlPlane struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec OmniControlPlaneSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	Status OmniControlPlaneStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (c *OmniControlPlane) GetConditions() []metav1.Condition { return c.Status.Conditions }

// SetConditions replaces the conditions.
func (c *OmniControlPlane) SetConditions(conditions []metav1.Condition) {
	c.Status.Conditions = conditions
}

// ConnectionName returns the name of the OmniConnection in use.
func (c *OmniControlPlane) ConnectionName() string { return c.Spec.ConnectionRef.Name }

// NameOfOmniControlPlane returns the name of the OmniControlPlane that a Cluster uses, or "".
func NameOfOmniControlPlane(cluster *clusterv1.Cluster) string {
	ref := cluster.Spec.ControlPlaneRef
	if ref.APIGroup != GroupVersion.Group || ref.Kind != OmniControlPlaneKind {
		return ""
	}
	return ref.Name
}

// OmniControlPlaneList is a list of OmniControlPlanes.
// +kubebuilder:object:root=true
type OmniControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OmniControlPlane `json:"items"`
}
