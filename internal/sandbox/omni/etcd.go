package omni

import (
	"math/rand/v2"
	"slices"
	"time"
)

// ControlPlaneHistory records how carefully a control plane was scaled. Deleting the cluster does not count.
type ControlPlaneHistory struct {
	// MaxJoining is the most machines that were in the control-plane set but not yet in etcd.
	MaxJoining int `json:"maxJoining"`
	// MaxLeaving is the most machines that had been taken out of the set but were still in the cluster.
	MaxLeaving int `json:"maxLeaving"`
	// MaxChanging is the most machines that were doing either.
	MaxChanging int `json:"maxChanging"`
	// QuorumLost says that etcd was without a quorum at some time after its bootstrap.
	QuorumLost bool `json:"quorumLost"`
}

type etcdMember struct {
	id        uint64
	machineID string
	machine   *Session
	// orphanedAt is when its machine left the cluster without leaving etcd.
	orphanedAt time.Time
}

type etcd []*etcdMember

func (e etcd) healthy() int {
	return count(e, func(m *etcdMember) bool { return m.machine.alive() })
}

func (e etcd) hasQuorum() bool { return e.healthy() > len(e)/2 }

// memberID returns zero for a machine that is no member.
func (e etcd) memberID(machineID string) uint64 {
	for _, m := range e {
		if m.machineID == machineID {
			return m.id
		}
	}
	return 0
}

func (e etcd) without(machineID string) etcd {
	return slices.DeleteFunc(slices.Clone(e), func(m *etcdMember) bool { return m.machineID == machineID })
}

func (p *pass) reconcileEtcd() {
	for _, c := range p.clusters {
		p.auditEtcd(c)
		for _, m := range p.controlPlaneOf(c) {
			if p.configured(m) && !m.leaving && c.etcd.memberID(m.id) == 0 && (!c.bootstrapped || c.etcd.hasQuorum()) {
				c.etcd = append(c.etcd, &etcdMember{id: rand.Uint64() | 1, machineID: m.id, machine: p.machines[m.id]})
				c.bootstrapped = true
				p.requeue()
			}
		}
		if c.api != nil {
			c.api.setAvailable(c.up())
		}
	}
}

// configured reports whether a member's machine is alive and has booted into a configuration.
func (p *pass) configured(m *member) bool {
	machine := p.machines[m.id]
	return machine.alive() && machine.report.ConfigError == "" && m.config != nil &&
		(machine.report.Stage == StageBooting || machine.report.Stage == StageRunning)
}

// auditEtcd removes, after a while, the members whose machines have left the cluster.
func (p *pass) auditEtcd(c *cluster) {
	for _, e := range c.etcd {
		if m := p.members[e.machineID]; m != nil && m.cluster == c && p.machines[m.id] == e.machine {
			continue
		}
		if e.orphanedAt.IsZero() {
			e.orphanedAt = p.now
		}
		if p.reached(e.orphanedAt.Add(p.options.EtcdAuditAfter)) && c.etcd.hasQuorum() {
			c.etcd = c.etcd.without(e.machineID)
			p.requeue()
		}
	}
}

func (p *pass) recordHistory() {
	for name, c := range p.clusters {
		if p.clusterGoing(name) {
			continue
		}
		members, h := p.controlPlaneOf(c), p.history[name]
		leaving := count(members, p.unwanted)
		joining := count(members, func(m *member) bool { return !p.unwanted(m) && c.etcd.memberID(m.id) == 0 })
		h.MaxJoining, h.MaxLeaving, h.MaxChanging = max(h.MaxJoining, joining), max(h.MaxLeaving, leaving), max(h.MaxChanging, joining+leaving)
		h.QuorumLost = h.QuorumLost || c.bootstrapped && !c.etcd.hasQuorum()
	}
}

// ControlPlaneHistory returns the record of the latest cluster of that name, even if it has been deleted.
func (s *Server) ControlPlaneHistory(cluster string) (history ControlPlaneHistory, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h := s.history[cluster]; h != nil {
		return *h, true
	}
	return history, false
}
