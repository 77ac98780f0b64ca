package omni

import (
	"maps"
	"math"
	"slices"
	"time"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// member is a machine's place in a cluster, which Omni publishes as a ClusterMachine. It outlives its
// MachineSetNode until the machine is wiped.
type member struct {
	id                string
	cluster           *cluster
	set               string
	controlPlane      bool
	talosVersion      string
	kubernetesVersion string
	schematic         string
	// images holds, by component, the version that an upgrade has put in place of kubernetesVersion.
	images map[string]string
	// needsReboot and rebooting say that a new Talos version or schematic is pending, or on its way.
	needsReboot, rebooting bool

	config *Config
	// heldBack says that a lock keeps a newer configuration from the machine.
	heldBack bool
	// nodeName stays after a wipe, so that the Node can be deleted.
	nodeName string

	leaving      bool
	deletingNode bool
	nodeDeleted  bool
}

// admitMembers gives every node a place in its cluster, all at once and whether or not its machine is known.
func (p *pass) admitMembers() {
	for id, node := range p.nodes {
		name := label(node, omnires.LabelCluster)
		if p.members[id] != nil || p.clusterGoing(name) || p.clusterLocked(name) {
			continue
		}
		spec := p.specs[name].TypedSpec().Value
		p.members[id] = &member{
			id:                id,
			cluster:           p.clusters[name],
			set:               label(node, omnires.LabelMachineSet),
			controlPlane:      isControlPlane(node),
			talosVersion:      spec.TalosVersion,
			kubernetesVersion: spec.KubernetesVersion,
		}
	}
}

func (p *pass) groupMembers() {
	p.bySet = map[string][]*member{}
	for _, id := range slices.Sorted(maps.Keys(p.members)) {
		m := p.members[id]
		p.bySet[m.set] = append(p.bySet[m.set], m)
	}
}

func (p *pass) controlPlaneOf(c *cluster) []*member {
	return p.bySet[omnires.ControlPlanesResourceID(c.name)]
}

// unwanted reports whether a member has to leave, whether or not its turn has come.
func (p *pass) unwanted(m *member) bool {
	node := p.nodes[m.id]
	return m.leaving || node == nil || label(node, omnires.LabelMachineSet) != m.set
}

func (p *pass) removeMembers() {
	for id, members := range p.bySet {
		turns := p.removalLimit(id) - count(members, func(m *member) bool { return m.leaving })
		for _, m := range members {
			if m.leaving {
				p.finishLeaving(m)
			} else if turns > 0 && p.unwanted(m) && p.mayLeave(m) {
				m.leaving = true
				turns--
				p.requeue()
			}
		}
	}
}

func (p *pass) removalLimit(id string) int {
	set := p.sets[id]
	switch {
	case p.setGoing(id):
		return math.MaxInt
	case isControlPlane(set):
		return 1
	}
	return omnires.GetParallelism(set.TypedSpec().Value.DeleteStrategy, set.TypedSpec().Value.DeleteStrategyConfig, math.MaxInt)
}

func (p *pass) mayLeave(m *member) bool {
	switch {
	case p.setGoing(m.set):
		return true
	case p.clusterLocked(m.cluster.name):
		return false
	case m.controlPlane:
		return m.cluster.up() && m.cluster.etcd.without(m.id).hasQuorum()
	}
	return true
}

// finishLeaving lets a member go once its machine is wiped or unregistered, and its Node deleted.
// There is no time-out: a dead machine stays until its Link is torn down.
func (p *pass) finishLeaving(m *member) {
	machine := p.machines[m.id]
	if machine != nil && !p.linkGoing(m.id) {
		if !machine.alive() {
			return
		}
		m.cluster.etcd = m.cluster.etcd.without(m.id)
		if machine.report.Stage != StageMaintenance {
			return
		}
	}
	if m.nodeName != "" && m.cluster.api != nil && !p.clusterGoing(m.cluster.name) && !m.nodeDeleted {
		p.deleteNode(m)
		return
	}
	delete(p.members, m.id)
	p.requeue()
}

func (s *Server) deleteNode(m *member) {
	if m.deletingNode {
		return
	}
	m.deletingNode = true
	api, name := m.cluster.api, m.nodeName
	s.running.Go(func() {
		for err := api.deleteNode(name); err != nil && sleep(api.lifetime, time.Second); err = api.deleteNode(name) {
			s.options.Logger.Error("Could not delete a Node", "node", name, "error", err)
		}
		s.update(func() { m.nodeDeleted = true })
	})
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
