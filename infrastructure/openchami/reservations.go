package openchami

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/ownership"
)

// formerNodeMemory is how long a released node is preferred over its set's usual order.
const formerNodeMemory = time.Hour

// reservations keep this manager's machines from racing each other for a node that the inventory still shows
// free. They only save calls: the claim in SMD decides.
type reservations struct {
	mu      sync.Mutex
	chosen  map[client.ObjectKey]nodeKey
	avoided map[nodeKey]time.Time
	former  []formerNode
}

type nodeKey struct{ namespace, connection, xname string }

type formerNode struct {
	set, xname string
	releasedAt time.Time
}

func keyOf(m *infrav1.OpenCHAMIMachine, xname string) nodeKey {
	return nodeKey{m.Namespace, m.ConnectionName(), xname}
}

// siblingsOf names the set of machines that replace each other. It is the same after a move.
func siblingsOf(m *infrav1.OpenCHAMIMachine) string {
	_, isControlPlane := m.Labels[clusterv1.MachineControlPlaneLabel]
	workers := cmp.Or(m.Labels[clusterv1.MachineDeploymentNameLabel], m.Labels[clusterv1.MachineSetNameLabel])
	return fmt.Sprintf("%s/%s/%t/%s", m.Namespace, ownership.ClusterName(m), isControlPlane, workers)
}

// reserve picks among the nodes that were free at the given time, and reorders them.
func (rs *reservations) reserve(m *infrav1.OpenCHAMIMachine, free []chami.Node, asOf time.Time, seed string) (xname string, found bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	delete(rs.chosen, client.ObjectKeyFromObject(m))
	taken := make(map[nodeKey]bool, len(rs.chosen))
	for _, key := range rs.chosen {
		taken[key] = true
	}
	free = slices.DeleteFunc(free, func(node chami.Node) bool {
		key := keyOf(m, node.XName)
		return taken[key] || rs.avoided[key].After(asOf)
	})
	var former []string
	set := siblingsOf(m)
	for _, node := range rs.former {
		if node.set == set {
			former = append(former, node.xname)
		}
	}
	if xname, found = nodepool.Prefer(free, seed, former); found {
		if rs.chosen == nil {
			rs.chosen = map[client.ObjectKey]nodeKey{}
		}
		rs.chosen[client.ObjectKeyFromObject(m)] = keyOf(m, xname)
	}
	return xname, found
}

// avoid ends the machine's reservation, and hides the node until a newer inventory shows it free.
func (rs *reservations) avoid(m *infrav1.OpenCHAMIMachine, xname string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	delete(rs.chosen, client.ObjectKeyFromObject(m))
	if rs.avoided == nil {
		rs.avoided = map[nodeKey]time.Time{}
	}
	rs.avoided[keyOf(m, xname)] = time.Now()
}

// released offers the node to the machine's replacement.
func (rs *reservations) released(m *infrav1.OpenCHAMIMachine, xname string) {
	rs.avoid(m, xname)
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.former = slices.DeleteFunc(rs.former, func(node formerNode) bool {
		return node.xname == xname || time.Since(node.releasedAt) > formerNodeMemory
	})
	rs.former = append(rs.former, formerNode{set: siblingsOf(m), xname: xname, releasedAt: time.Now()})
}

func (rs *reservations) releasedSince(set string, since time.Time) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return slices.ContainsFunc(rs.former, func(node formerNode) bool { return node.set == set && node.releasedAt.After(since) })
}

func (rs *reservations) cancel(machine client.ObjectKey) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	delete(rs.chosen, machine)
}
