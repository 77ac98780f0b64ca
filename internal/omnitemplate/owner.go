package omnitemplate

import (
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
)

// OwnerOf returns the name and the mark that a control plane has claimed in Omni.
func OwnerOf(controlPlane *controlplanev1.OmniControlPlane) Owner {
	return Owner{Cluster: controlPlane.Spec.OmniClusterName, Mark: ownership.Mark(controlPlane, controlPlane.Spec.OwnerID)}
}
