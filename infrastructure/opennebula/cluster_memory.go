package opennebula

import (
	"time"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// clusterMemory is what this process has learned about one cluster. It spares a settled cluster every call;
// losing it costs a few reads.
type clusterMemory struct {
	generation int64
	deleting   bool

	// touchedAt is when the router or its VMs were last acted on. An older list proves nothing about them.
	touchedAt time.Time
	// attemptEndedAt is when the last create without a known outcome stopped being listened to.
	attemptEndedAt time.Time
	// unsettledSince is when the present wait for VMs began, or zero.
	unsettledSince time.Time

	// installation is where the router, the virtual IP and the VMs were seen.
	installation string
	router       *one.Router
	virtualIP    string
	// balanced holds the digest of the load balancer's settings that each VM was last seen with.
	balanced map[int]string

	allocate, instantiate, balance, terminate, reserve, sweep backoff

	retries retries
	// retryRouter is set from a retry until the router is next looked at. givenUp are the VMs that were broken then.
	retryRouter bool
	givenUp     []one.VM
}

// learnFrom forgets what was seen on any other installation.
func (m *clusterMemory) learnFrom(installation string) {
	if m.installation != installation {
		m.installation, m.router, m.virtualIP, m.balanced = installation, nil, "", map[int]string{}
	}
}

type clusterMemories struct {
	apiobject.Memories[clusterMemory]
}

func (ms *clusterMemories) of(infra *infrav1.OpenNebulaCluster) *clusterMemory {
	now := time.Now()
	mem := ms.Of(infra, func() *clusterMemory {
		return &clusterMemory{touchedAt: now, attemptEndedAt: now, balanced: map[int]string{}}
	})
	if infra.Generation > mem.generation {
		// An edit may be the fix.
		mem.generation = infra.Generation
		mem.allocate, mem.instantiate, mem.balance, mem.terminate, mem.reserve = backoff{}, backoff{}, backoff{}, backoff{}, backoff{}
	}
	if apiobject.IsDeleting(infra) && !mem.deleting {
		// Marks are checked on a list newer than the deletion.
		mem.deleting, mem.touchedAt = true, now
	}
	return mem
}
