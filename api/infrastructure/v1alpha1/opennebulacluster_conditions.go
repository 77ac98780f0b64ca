package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

const (
	// OpenNebulaClusterFinalizer holds an OpenNebulaCluster until its machines and all that it made are gone.
	OpenNebulaClusterFinalizer = shared.KeyPrefix + "opennebula-cluster"

	// FloatingIPsAnnotation holds the router's floating addresses, the public one first, separated by a comma.
	// A router that has to be made again asks for the same ones.
	FloatingIPsAnnotation = shared.KeyPrefix + "floating-ips"
	// VirtualIPAnnotation holds the reserved address, for the same purpose.
	VirtualIPAnnotation = shared.KeyPrefix + "virtual-ip"
)

// Reasons of an OpenNebulaCluster's Ready condition, besides those that it shares with machines.
const (
	// RouterStartingReason means that fewer of the router's VMs run than it should have.
	RouterStartingReason = "RouterStarting"
	// RouterFailedReason means that the router's VMs failed or stopped, and so did their replacements.
	RouterFailedReason = "RouterFailed"
	// RouterUpdatingReason means that VMs are being given new backends or ports, or that surplus ones are going.
	RouterUpdatingReason = "RouterUpdating"
	// NetworkMismatchReason means that the router or the reservation does not have the addresses that the spec asks for.
	NetworkMismatchReason = "NetworkMismatch"
	// WaitingForMachinesReason means that the cluster is being deleted and still has machines.
	WaitingForMachinesReason = "WaitingForMachines"
)
