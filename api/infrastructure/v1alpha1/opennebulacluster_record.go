package v1alpha1

import "github.com/omnebula/omnebula/api/shared"

// RecordFinalizer holds an OpenNebulaCluster for as long as OpenNebula may have a record of it.
const RecordFinalizer = shared.KeyPrefix + "record"

// RecordedCondition is true while the cluster's record in OpenNebula is current. It appears with the cluster's first
// VM, and does not affect Ready. It also has the reasons of refused calls, and those of the connection.
const (
	RecordedCondition = "Recorded"
	// RecordedReason means that there is nothing to write.
	RecordedReason = "Recorded"
	// RecordPendingReason means that the cluster has changed often, and the latest change waits for its turn.
	RecordPendingReason = "RecordPending"
	// RecordFormatUnknownReason means that another release wrote the record, which is left as it is.
	RecordFormatUnknownReason = "RecordFormatUnknown"
)
