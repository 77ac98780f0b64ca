package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// OmniControlPlaneStatus is the observed state of an OmniControlPlane.
type OmniControlPlaneStatus struct {
	// conditions holds Available, Synced, EtcdHealthy, KubeconfigReady, MachinesJoined, WorkloadsSchedulable,
	// VersionsUpToDate, MachinesReady, MachinesUpToDate, ScalingUp, ScalingDown, RollingOut, Remediating,
	// Suspended, DeletePolicyAccepted, BackedUp, Deleting and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// initialization is what Cluster API waits for before it connects to the cluster.
	// +optional
	Initialization Initialization `json:"initialization,omitempty,omitzero"`

	// selector is the label selector of the control plane's Machines, for the scale subresource.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Selector string `json:"selector,omitempty"`

	// replicas is the number of control-plane Machines.
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// readyReplicas is the number of control-plane Machines that are Ready.
	// +optional
	ReadyReplicas *int32 `json:"readyReplicas,omitempty"`

	// availableReplicas is the number of control-plane Machines that are Available.
	// +optional
	AvailableReplicas *int32 `json:"availableReplicas,omitempty"`

	// upToDateReplicas is the number of control-plane Machines that are UpToDate.
	// +optional
	UpToDateReplicas *int32 `json:"upToDateReplicas,omitempty"`

	// versions are the Kubernetes versions that the control-plane nodes run, oldest first.
	// A node counts at the version of its oldest component.
	// +optional
	// +listType=map
	// +listMapKey=version
	// +kubebuilder:validation:MaxItems=100
	Versions []clusterv1.StatusVersion `json:"versions,omitempty"`

	// strays are the members of the Omni cluster that no Machine accounts for, by ID; at most the first 100.
	// They are left alone until omnebula recover asks for their removal.
	// +optional
	// +listType=map
	// +listMapKey=id
	// +kubebuilder:validation:MaxItems=100
	Strays []Stray `json:"strays,omitempty"`

	// backup is the last etcd backup that succeeded.
	// +optional
	Backup BackupStatus `json:"backup,omitempty,omitzero"`

	UpgradeStatus `json:",inline"`

	// renderedTemplateHash is the SHA-256 of the Omni cluster template that was last synced in full.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	RenderedTemplateHash string `json:"renderedTemplateHash,omitempty"`

	// lastSyncTime is when a change to the template, or drift in Omni, was last synced.
	// It holds still while nothing changes.
	// +optional
	LastSyncTime metav1.Time `json:"lastSyncTime,omitempty,omitzero"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

// Initialization is the part of the status that the Cluster API contract defines.
type Initialization struct {
	// controlPlaneInitialized is true once the Kubernetes API has answered and the kubeconfig exists.
	// +optional
	ControlPlaneInitialized *bool `json:"controlPlaneInitialized,omitempty"`
}
