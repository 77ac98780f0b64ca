package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

const (
	// OpenCHAMIMachineFinalizer holds an OpenCHAMIMachine until its node is released.
	OpenCHAMIMachineFinalizer = shared.KeyPrefix + "openchami-node"

	// PoweredOffAnnotation is a person's word, on an OpenCHAMIMachine that is being deleted, that the node is off.
	// Its value must be the node's xname. The release then goes on without the BMC.
	PoweredOffAnnotation = shared.KeyPrefix + "powered-off"

	// DisplacedEntriesAnnotation holds, as JSON, the site's own entries for the node that BSS has no room for
	// beside the machine's. They are put back at the release.
	DisplacedEntriesAnnotation = shared.KeyPrefix + "displaced-boot-entries-v1"

	// NodesClearedCondition is false on an OpenCHAMICluster while its inventory has nodes in quarantine.
	NodesClearedCondition = "NodesCleared"
)

// Reasons of the conditions of the OpenCHAMI kinds, besides those of their connection and of the boot script.
const (
	// NoFreeNodeReason means that no node of the pool can be taken.
	NoFreeNodeReason = "NoFreeNode"
	// ClaimingNodeReason means that a node is chosen, and not yet known to be this machine's.
	ClaimingNodeReason = "ClaimingNode"
	// ClaimLostReason means that the node's claim is gone or someone else's. The node is left alone.
	ClaimLostReason = "ClaimLost"
	// NodeNotInInventoryReason means that the inventory lacks the claimed node or its interfaces, as during a discovery.
	NodeNotInInventoryReason = "NodeNotInInventory"
	// NodeChangedReason means that the xname now stands for other hardware. It is left alone.
	NodeChangedReason = "NodeChanged"
	// NodeNotStartedReason means that the node has not been booted for this machine.
	NodeNotStartedReason = "NodeNotStarted"
	// NodeUnavailableReason means that the claimed node is disabled or in maintenance, so it is not started or reset.
	NodeUnavailableReason = "NodeUnavailable"
	// WrongBootInterfaceReason means that the boot service knows the node by another interface than it may boot from.
	WrongBootInterfaceReason = "WrongBootInterface"
	// DuplicateBootEntryReason means that the machine has several boot entries, as after a lost reply.
	DuplicateBootEntryReason = "DuplicateBootEntry"
	// ForeignBootEntryReason means that the node has a boot entry of another machine, which may still run on it.
	ForeignBootEntryReason = "ForeignBootEntry"
	// CloudInitPendingReason means that the metadata service may not know of the node's group yet.
	CloudInitPendingReason = "CloudInitPending"
	// CloudInitRefusedReason means that the bootstrap data may not be published, or would not arrive unchanged.
	CloudInitRefusedReason = "CloudInitRefused"
	// ServiceUnavailableReason means that a call to one of OpenCHAMI's services got no answer.
	ServiceUnavailableReason = "ServiceUnavailable"
	// PowerFailedReason means that the BMC or power-control is unreachable, or refuses.
	PowerFailedReason = "PowerFailed"
	// PowerChangingReason means that the node is being turned on or off.
	PowerChangingReason = "PowerChanging"
	// ManualPowerReason means that a person has to turn the node on or off.
	ManualPowerReason = "ManualPower"
	// NodeStartedReason means that the node was turned on with a proven boot script, and has not joined yet.
	NodeStartedReason = "NodeStarted"
	// NodeJoinedReason means that the node is claimed and has joined its cluster.
	NodeJoinedReason = "NodeJoined"
	// NodeInUseReason means that the release waits for the node to leave its cluster.
	NodeInUseReason = "NodeInUse"
	// WipeUnconfirmedReason means that a node may still hold data, and is kept out of the pool.
	WipeUnconfirmedReason = "WipeUnconfirmed"
	// NoQuarantineReason means that no node waits to be cleared.
	NoQuarantineReason = "NoQuarantine"
)
