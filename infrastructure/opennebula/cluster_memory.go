package opennebula

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// clusterMemory is what this process has learned about one cluster. It spares a settled cluster every call;
// losing it costs a few reads.
type clusterMemory struct {
	uid        types.UID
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

// clusterMemories needs no lock per memory, because one object is never reconciled twice at once.
type clusterMemories struct {
	mu  sync.Mutex
	all map[client.ObjectKey]*clusterMemory
}

func (ms *clusterMemories) of(infra *infrav1.OpenNebulaCluster) *clusterMemory {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	key, now := client.ObjectKeyFromObject(infra), time.Now()
	mem := ms.all[key]
	if mem == nil || mem.uid != infra.UID {
		if ms.all == nil {
			ms.all = map[client.ObjectKey]*clusterMemory{}
		}
		mem = &clusterMemory{uid: infra.UID, touchedAt: now, attemptEndedAt: now, balanced: map[int]string{}}
		ms.all[key] = mem
	}
	if infra.Generation > mem.generation {
		// An edit may be the fix.
		mem.generation = infra.Generation
		mem.allocate, mem.instantiate, mem.balance, mem.terminate, mem.reserve = backoff{}, backoff{}, backoff{}, backoff{}, backoff{}
	}
	if isDeleting(infra) && !mem.deleting {
		// Marks are checked on a list newer than the deletion.
		mem.deleting, mem.touchedAt = true, now
	}
	return mem
}

func (ms *clusterMemories) forget(key client.ObjectKey) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	delete(ms.all, key)
}
