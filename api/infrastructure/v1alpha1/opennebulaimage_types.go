package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	// OpenNebulaImageFinalizer keeps an OpenNebulaImage until it has let go of its image.
	OpenNebulaImageFinalizer = shared.KeyPrefix + "opennebula-image"

	// KeepImageAnnotation on an OpenNebulaImage lets it be deleted with no effect in OpenNebula. The
	// controller sets it when a cluster that uses the image is orphaned, and removes it if that is taken back.
	KeepImageAnnotation = shared.KeyPrefix + "keep-image"
)

// Reasons of the Ready condition of an OpenNebulaImage, and of what waits for one.
const (
	// ImageReadyReason means that VMs can be made from the image.
	ImageReadyReason = "ImageReady"
	// ImageImportingReason means that OpenNebula is about to download the image, or is doing so.
	ImageImportingReason = "ImageImporting"
	// ImageFailedReason means that OpenNebula refused the import, or that the image is in ERROR or disabled.
	ImageFailedReason = "ImageFailed"
	// ImageNotOwnedReason means that the user has an image of the same name without the mark.
	ImageNotOwnedReason = "ImageNotOwned"
	// ImageInUseReason means that the OpenNebulaImage is being deleted while VMs use its image.
	ImageInUseReason = "ImageInUse"
	// ImageTooNewReason means that the image's Talos version is newer than the cluster's.
	ImageTooNewReason = "ImageTooNew"
	// TalosVersionUnknownReason means that neither the image nor an OmniControlPlane gives a Talos version.
	TalosVersionUnknownReason = "TalosVersionUnknown"
)

// OpenNebulaImageSpec says what to import, and where.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID == oldSelf.ownerID)",message="ownerID cannot change once it is set"
type OpenNebulaImageSpec struct {
	// connectionRef names the OpenNebulaConnection, in this namespace, that the image is imported through.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="connectionRef cannot change"
	ConnectionRef shared.LocalReference `json:"connectionRef"`

	// source is what to import.
	// +required
	// +kubebuilder:validation:XValidation:rule="has(self.url) || (has(self.talos) && has(self.talos.version))",message="set url or talos.version"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="source cannot change"
	Source OpenNebulaImageSource `json:"source"`

	// ownerID is the random ID from which this object's hold on the image derives. The controller sets it.
	// +optional
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-z-]+$`
	OwnerID string `json:"ownerID,omitempty"`
}

// OpenNebulaImageStatus is the observed state of an OpenNebulaImage.
type OpenNebulaImageStatus struct {
	// conditions are Ready and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// imageID is the image's ID in OpenNebula.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ImageID *int32 `json:"imageID,omitempty"`

	// imageName is the image's name in OpenNebula.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	ImageName string `json:"imageName,omitempty"`

	// size is that of a disk made from the image.
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`

	// checksum is what OpenNebula verifies the download against. It is absent if none was known.
	// +optional
	// +kubebuilder:validation:MaxLength=136
	Checksum string `json:"checksum,omitempty"`
}

// OpenNebulaImage imports an image into OpenNebula, and holds it there. The provider makes one for each
// source that machines or routers use, and deletes it after them. One made by hand stays until it is deleted.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api,shortName=onei
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"cluster.x-k8s.io/v1beta2=v1alpha1","clusterctl.cluster.x-k8s.io/move="}
// +kubebuilder:printcolumn:name="Connection",type=string,JSONPath=".spec.connectionRef.name"
// +kubebuilder:printcolumn:name="ID",type=integer,JSONPath=".status.imageID"
// +kubebuilder:printcolumn:name="Size",type=string,JSONPath=".status.size"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=".status.imageName",priority=10
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenNebulaImage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec OpenNebulaImageSpec `json:"spec"`

	// status is the observed state.
	// +optional
	Status OpenNebulaImageStatus `json:"status,omitempty,omitzero"`
}

// ConnectionName returns the name of the connection.
func (i *OpenNebulaImage) ConnectionName() string { return i.Spec.ConnectionRef.Name }

// GetConditions returns the status conditions.
func (i *OpenNebulaImage) GetConditions() []metav1.Condition { return i.Status.Conditions }

// SetConditions replaces the status conditions.
func (i *OpenNebulaImage) SetConditions(conditions []metav1.Condition) {
	i.Status.Conditions = conditions
}

// OpenNebulaImageList is a list of OpenNebulaImage objects.
//
// +kubebuilder:object:root=true
type OpenNebulaImageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenNebulaImage `json:"items"`
}
