package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

const (
	// OpenNebulaMachineFinalizer holds an OpenNebulaMachine and its IPAddressClaims until its VM is DONE.
	OpenNebulaMachineFinalizer = shared.KeyPrefix + "opennebula-vm"

	// AddressClaimOwnerLabel ties an IPAddressClaim to its OpenNebulaMachine by that machine's mark.
	AddressClaimOwnerLabel = shared.KeyPrefix + "address-owner"

	// CreateAttemptAnnotation is on an OpenNebulaMachine from just before the call that creates its VM
	// until the outcome is known. Its value, the time of the attempt, is for people to read.
	CreateAttemptAnnotation = shared.KeyPrefix + "create-attempt"
)

// Reasons of the Ready condition of the OpenNebula kinds, besides those of their connection and
// Cluster API's WaitingForClusterInfrastructureReady and WaitingForBootstrapData.
const (
	// WaitingForOwnerReason means that no Machine or Cluster has claimed the object yet.
	WaitingForOwnerReason = "WaitingForOwner"
	// ReferenceNotFoundReason means that the user sees no such image, network or template.
	ReferenceNotFoundReason = "ReferenceNotFound"
	// AmbiguousReferenceReason means that several objects have the name.
	AmbiguousReferenceReason = "AmbiguousReference"
	// InvalidSettingsReason means that a value cannot reach the VM as it was written.
	InvalidSettingsReason = "InvalidSettings"
	// WaitingForAddressReason means that an IPAddressClaim of the machine has no usable address yet.
	WaitingForAddressReason = "WaitingForAddress"
	// ReleasingAddressReason means that the VM is gone, and an IPAddressClaim of the machine is not yet.
	ReleasingAddressReason = "ReleasingAddress"
	// QuotaExceededReason means that the VM would exceed a quota of the user or the group.
	QuotaExceededReason = "QuotaExceeded"
	// NoFreeLeaseReason means that a network gave no address.
	NoFreeLeaseReason = "NoFreeLease"
	// NotAuthorizedReason means that the user lacks a right, or that an object is locked.
	NotAuthorizedReason = "NotAuthorized"
	// RequestRefusedReason means that OpenNebula refused a call for another cause, which the message quotes.
	RequestRefusedReason = "RequestRefused"
	// CreateUnconfirmedReason means that a call to create the VM got no answer, and the VM may yet appear.
	CreateUnconfirmedReason = "CreateUnconfirmed"
	// VMStartingReason means that the VM is on its way to RUNNING.
	VMStartingReason = "VMStarting"
	// VMUnschedulableReason means that the scheduler finds no place for the VM.
	VMUnschedulableReason = "VMUnschedulable"
	// VMRunningReason means that the VM runs.
	VMRunningReason = "VMRunning"
	// VMNotRunningReason means that the VM is off, on hold, suspended, unreachable or busy with an operation.
	VMNotRunningReason = "VMNotRunning"
	// VMFailedReason means that the VM is in a failure state.
	VMFailedReason = "VMFailed"
	// VMGoneReason means that the VM was destroyed. It is never made again.
	VMGoneReason = "VMGone"
	// VMNotOwnedReason means that the recorded VM lacks this machine's mark, or is hidden from the user.
	VMNotOwnedReason = "VMNotOwned"
	// VMTerminatingReason means that the machine is being deleted and its VM is not DONE yet.
	VMTerminatingReason = "VMTerminating"
)
