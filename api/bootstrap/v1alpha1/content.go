package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

// ValueSource names YAML documents that a ConfigMap or a Secret of the same namespace holds. A changed value
// takes effect at once, and the object follows a clusterctl move.
// +kubebuilder:validation:XValidation:rule="has(self.configMapKeyRef) != has(self.secretKeyRef)",message="needs exactly one of configMapKeyRef and secretKeyRef"
type ValueSource struct {
	// configMapKeyRef names a value of a ConfigMap.
	// +optional
	ConfigMapKeyRef KeyReference `json:"configMapKeyRef,omitempty,omitzero"`

	// secretKeyRef names a value of a Secret. Whoever may read the cluster in Omni can read the value there.
	// +optional
	SecretKeyRef KeyReference `json:"secretKeyRef,omitempty,omitzero"`
}

// KeyReference names one value of a ConfigMap or a Secret.
type KeyReference struct {
	shared.LocalReference `json:",inline"`

	// key of the value.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key,omitempty"`
}

// Descriptors are the labels and annotations of a resource in Omni.
type Descriptors struct {
	// labels are put on the resource in Omni, and taken off again when they are removed here. Labels made by
	// hand stay. The prefixes omni.sidero.dev/ and omnebula.cluster.x-k8s.io/ are reserved.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]DescriptorValue `json:"labels,omitempty"`

	// annotations are put on the resource in Omni, like labels.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Annotations map[string]DescriptorValue `json:"annotations,omitempty"`
}

// DescriptorValue is the value of a label or an annotation in Omni.
//
// +kubebuilder:validation:MaxLength=16384
type DescriptorValue string
