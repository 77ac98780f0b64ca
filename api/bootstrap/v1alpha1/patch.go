package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// Patch is a strategic merge patch of the Talos machine configuration. Omni applies the cluster's
// patches first, then the set's, then the machine's. Within each, the order is by weight and then by
// name; the position in the list means nothing.
// +kubebuilder:validation:XValidation:rule="!has(self.id) || !has(self.weight)",message="a patch with an id is ordered by it, and takes no weight"
// +kubebuilder:validation:MinProperties=2
type Patch struct {
	// name identifies the patch within its list.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// weight orders the patch: a higher one is applied later, and wins. The default is 400, which is below
	// the 500 that Omni's web interface gives to patches made by hand.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=898
	Weight int32 `json:"weight,omitempty"`

	// inline is the patch: an object, a list of objects, or a string of YAML documents, of at most 512 KiB.
	// Every document is checked against the Talos schema before anything is sent to Omni.
	// A patch needs either inline or valueFrom.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Inline *apiextensionsv1.JSON `json:"inline,omitempty"`

	// valueFrom reads the patch from a ConfigMap or a Secret.
	// +optional
	ValueFrom ValueSource `json:"valueFrom,omitempty,omitzero"`

	// id is the patch's ID in Omni, verbatim, to keep that of an adopted patch. IDs are global to Omni, so one
	// does not suit a template for several machines. Unset, it is made from the weight and the name.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`^[ -~]+$`
	ID string `json:"id,omitempty"`

	Descriptors `json:",inline"`
}

// TalosSettings are the Talos settings that a cluster, a set of machines and one machine can each have.
type TalosSettings struct {
	// patches change the Talos machine configuration, in place.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Patches []Patch `json:"patches,omitempty"`

	// systemExtensions are official Talos extensions, such as siderolabs/qemu-guest-agent. A machine's list
	// replaces its set's, which replaces the cluster's. Unset inherits; an empty list means none.
	// A change reboots the machine.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=256
	SystemExtensions []string `json:"systemExtensions,omitzero"`

	// kernelArgs are extra kernel arguments, such as console=ttyS0. They are inherited like systemExtensions.
	// A change reboots the machine.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=256
	// +kubebuilder:validation:items:Pattern=`^[ -~]+$`
	KernelArgs []string `json:"kernelArgs,omitzero"`
}
