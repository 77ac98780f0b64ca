package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

const (
	// DisksAnnotation holds a DiskState, on the Machine of a leased machine. It is written together with
	// each change of our pre-terminate hooks, so it is final by the time that core deletes the infrastructure.
	DisksAnnotation = shared.KeyPrefix + "disks-v1"

	// AbandonWipeAnnotation on a Machine, with the value "true", lets it go unwiped if it is deleted while
	// its machine is not connected to Omni.
	AbandonWipeAnnotation = shared.KeyPrefix + "abandon-wipe"
)

// DiskState is what is known of a cluster's data on a machine's disks.
type DiskState string

const (
	// DisksUnknown means that nobody has vouched for the disks.
	DisksUnknown DiskState = ""
	// DisksInUse means that the machine may have joined its cluster, and has not been seen to leave.
	DisksInUse DiskState = "InUse"
	// DisksUntouched means that the Machine was deleted before it could join, and no cluster has the machine.
	DisksUntouched DiskState = "Untouched"
	// DisksWiped means that no cluster has the machine, and Omni has seen it without a configuration.
	DisksWiped DiskState = "Wiped"
	// DisksUnwiped means that the machine left its cluster without that proof.
	DisksUnwiped DiskState = "Unwiped"
)

// DisksOf reads a Machine's DisksAnnotation.
func DisksOf(machine metav1.Object) DiskState {
	return DiskState(machine.GetAnnotations()[DisksAnnotation])
}

// Clean reports whether the machine may be handed to someone else.
func (s DiskState) Clean() bool { return s == DisksUntouched || s == DisksWiped }
