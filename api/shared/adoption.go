package shared

// AdoptionPause is a value of the annotation cluster.x-k8s.io/paused on a MachineDeployment or MachineSet. It
// keeps Cluster API from making up for Machines that have yet to be applied. The control plane removes such
// an annotation once it has adopted its cluster.
const AdoptionPause = "omnebula-adoption"

// Reasons of an object that is asked to take over something that exists.
const (
	// AdoptionPendingReason means that other objects have to be applied, or to take over, first.
	AdoptionPendingReason = "AdoptionPending"
	// AdoptionRefusedReason means that the back end no longer holds what the request describes.
	AdoptionRefusedReason = "AdoptionRefused"
)

// Mark is an ownership mark that a back end holds.
// +kubebuilder:validation:MaxLength=128
// +kubebuilder:validation:Pattern=`^omnebula/v1/[0-9a-f]+$`
type Mark string
