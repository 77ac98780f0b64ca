package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	// OwnerLabel carries the mark of the add-on object that made something.
	OwnerLabel = shared.KeyPrefix + "addon-owner"

	// DeliveryFinalizer holds a ClusterHelmRelease or a ClusterSecretSync until every cluster has been seen to.
	DeliveryFinalizer = shared.KeyPrefix + "delivery"

	// TargetsAnnotation lists, as JSON, the clusters that may hold something of the object. Unlike status, it follows a move.
	TargetsAnnotation = shared.KeyPrefix + "targets-v1"
)

// Reasons that every add-on has which acts in a workload cluster.
const (
	// ClusterNotFoundReason means that the named Cluster does not exist.
	ClusterNotFoundReason = "ClusterNotFound"
	// ClusterDeletingReason means that the named Cluster is being deleted.
	ClusterDeletingReason = "ClusterDeleting"
	// ClusterPausedReason means that the Cluster is paused.
	ClusterPausedReason = "ClusterPaused"
	// NoClustersReason goes with Ready=True when clusterSelector picks no Cluster.
	NoClustersReason = "NoClusters"
	// InvalidSelectorReason means that clusterSelector is not a valid label selector.
	InvalidSelectorReason = "InvalidSelector"
	// KubeconfigUnavailableReason means that the kubeconfig's Secret or key is missing.
	KubeconfigUnavailableReason = "KubeconfigUnavailable"
	// KubeconfigRefusedReason means that the kubeconfig is malformed, or would run a program or read a file.
	KubeconfigRefusedReason = "KubeconfigRefused"
	// ClusterUnreachableReason means that the cluster's API server does not answer.
	ClusterUnreachableReason = "ClusterUnreachable"
	// SourceUnavailableReason means that a Secret or a ConfigMap that the object names, or a key of it, is missing.
	SourceUnavailableReason = "SourceUnavailable"
	// NotOwnedReason means that something of the wanted name exists and is someone else's.
	NotOwnedReason = "NotOwned"
	// ReconcilingReason means that the cluster has not yet been compared with this version of the object.
	ReconcilingReason = "Reconciling"
	// RemovingReason means that what the object made is being removed from the cluster.
	RemovingReason = "Removing"
	// FailedReason means that a call to the cluster failed, and will be made again.
	FailedReason = "Failed"
)

// DeletionPolicy says what becomes of the things that an object made.
// +kubebuilder:validation:Enum=Delete;Orphan
type DeletionPolicy string

const (
	// DeletionPolicyDelete removes them.
	DeletionPolicyDelete DeletionPolicy = "Delete"
	// DeletionPolicyOrphan leaves them.
	DeletionPolicyOrphan DeletionPolicy = "Orphan"
)

// Delivery says which clusters of the object's namespace get something, and for how long.
// +kubebuilder:validation:XValidation:rule="has(self.clusterRef) != has(self.clusterSelector)",message="set exactly one of clusterRef and clusterSelector"
// +kubebuilder:validation:XValidation:rule="!has(self.kubeconfigSecretRef) || has(self.clusterRef)",message="kubeconfigSecretRef needs clusterRef"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID == oldSelf.ownerID)",message="ownerID cannot be changed or removed"
type Delivery struct {
	// clusterRef names one Cluster. Set this or clusterSelector.
	// +optional
	ClusterRef shared.LocalReference `json:"clusterRef,omitempty,omitzero"`

	// clusterSelector picks Clusters by their labels; {} picks all of this namespace. A Cluster that no longer
	// matches is treated as deletionPolicy says.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`

	// kubeconfigSecretRef names the kubeconfig for the Cluster of clusterRef; its key defaults to "kubeconfig", or
	// else "value". Unset, the Secret <cluster>-kubeconfig is used. It may not name a program or a file.
	// +optional
	KubeconfigSecretRef shared.SecretKeyReference `json:"kubeconfigSecretRef,omitempty,omitzero"`

	// deletionPolicy says what happens in a cluster when this object is deleted or no longer picks it. Delete, the
	// default, removes what was put there, and waits for a cluster that does not answer. Orphan leaves it, and does not wait.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// syncInterval is how often each cluster is checked for drift. Changes to this object and to what it names
	// take effect at once. The default is 5m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(h|m|s))+$') && duration(self) >= duration('1s') && duration(self) <= duration('24h')",message="must be a duration from 1s to 24h, such as 5m"
	SyncInterval *metav1.Duration `json:"syncInterval,omitempty"`

	// ownerID is the random origin of the mark on what this object makes in clusters.
	// The controller sets it, once. Leave it out of manifests.
	// +optional
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-z-]+$`
	OwnerID string `json:"ownerID,omitempty"`
}

// DeliveryStatus is the observed state of something that is delivered to clusters.
type DeliveryStatus struct {
	// conditions holds Ready, which is true when every picked cluster has what the spec asks for, and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// summary counts the clusters that are ready and all that are listed, such as "2/3".
	// +optional
	// +kubebuilder:validation:MaxLength=16
	Summary string `json:"summary,omitempty"`

	// clusters has an entry for each Cluster that is picked, or that still holds something.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=1000
	Clusters []ClusterStatus `json:"clusters,omitempty"`
}

// ClusterStatus is the state of a delivery in one cluster.
type ClusterStatus struct {
	// name of the Cluster.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`

	// ready is true if the cluster was last seen to have what the spec asks for.
	// +required
	Ready bool `json:"ready"`

	// reason says in one word why it is not ready.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Reason string `json:"reason,omitempty"`

	// message names the cause and the way out.
	// +optional
	// +kubebuilder:validation:MaxLength=2560
	Message string `json:"message,omitempty"`

	// release is the Helm release that the cluster has. Only a ClusterHelmRelease reports it.
	// +optional
	Release ReleaseStatus `json:"release,omitempty,omitzero"`
}

// ReleaseStatus identifies a revision of a Helm release.
type ReleaseStatus struct {
	// revision is Helm's number for it.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Revision int32 `json:"revision,omitempty"`

	// chartVersion is the version of its chart.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	ChartVersion string `json:"chartVersion,omitempty"`
}

// Cluster returns the entry of the named Cluster, which is empty if there is none.
func (s *DeliveryStatus) Cluster(name string) ClusterStatus {
	for _, cluster := range s.Clusters {
		if cluster.Name == name {
			return cluster
		}
	}
	return ClusterStatus{}
}
