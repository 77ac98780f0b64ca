package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

// ClusterSecretSyncKind is the kind of ClusterSecretSync.
const ClusterSecretSyncKind = "ClusterSecretSync"

// Reasons of a ClusterSecretSync, besides those of every delivery.
const (
	// NamespaceUnavailableReason means that the target namespace is being deleted, or is missing and may not be made.
	NamespaceUnavailableReason = "NamespaceUnavailable"
	// SecretRefusedReason means that the cluster does not accept the copy, as when its type needs a key that it lacks.
	SecretRefusedReason = "SecretRefused"
)

// ClusterSecretSyncSpec says which Secret is copied where.
type ClusterSecretSyncSpec struct {
	Delivery `json:",inline"`

	// sourceSecretRef names the Secret to copy, in this object's namespace. While it is missing, the copies stay as they are.
	// +required
	SourceSecretRef shared.LocalReference `json:"sourceSecretRef,omitempty,omitzero"`

	// targetSecretRef describes the copy in each cluster.
	// +required
	TargetSecretRef SecretCopy `json:"targetSecretRef,omitempty,omitzero"`
}

// SecretCopy describes a Secret in a workload cluster.
// +kubebuilder:validation:XValidation:rule="self.name == oldSelf.name && self.__namespace__ == oldSelf.__namespace__",message="the name and the namespace cannot change; make another ClusterSecretSync"
type SecretCopy struct {
	// name of the copy. It cannot change.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name,omitempty"`

	// namespace of the copy. It cannot change.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// createNamespace makes the namespace where it is missing, which is the default. It is never deleted.
	// +optional
	CreateNamespace *bool `json:"createNamespace,omitempty"`

	// type of the copy. Unset, it is that of the source. A change replaces the copy.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Type string `json:"type,omitempty"`

	// labels are set on the copy. Those of the source are not copied, and those that others add are left alone.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// annotations are set on the copy, like labels.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Annotations map[string]AnnotationValue `json:"annotations,omitempty"`

	// adopt takes over a Secret of this name that no add-on object has marked, and overwrites its data.
	// Unset, such a Secret is reported and left alone.
	// +optional
	Adopt bool `json:"adopt,omitempty"`
}

// LabelValue is the value of a label.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$`
type LabelValue string

// AnnotationValue is the value of an annotation.
// +kubebuilder:validation:MaxLength=2048
type AnnotationValue string

// ClusterSecretSync keeps a copy of a Secret in workload clusters.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=clustersecretsyncs,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move-hierarchy="
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.sourceSecretRef.name`
// +kubebuilder:printcolumn:name="Clusters",type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterSecretSync struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec ClusterSecretSyncSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	Status DeliveryStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (s *ClusterSecretSync) GetConditions() []metav1.Condition { return s.Status.Conditions }

// SetConditions replaces the conditions.
func (s *ClusterSecretSync) SetConditions(conditions []metav1.Condition) {
	s.Status.Conditions = conditions
}

// Delivery returns the part of the spec that picks clusters.
func (s *ClusterSecretSync) Delivery() *Delivery { return &s.Spec.Delivery }

// DeliveryStatus returns the status.
func (s *ClusterSecretSync) DeliveryStatus() *DeliveryStatus { return &s.Status }

// ClusterSecretSyncList is a list of ClusterSecretSyncs.
// +kubebuilder:object:root=true
type ClusterSecretSyncList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterSecretSync `json:"items"`
}
