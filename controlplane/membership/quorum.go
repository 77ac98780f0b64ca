package membership

import (
	"fmt"

	"github.com/omnebula/omnebula/internal/progress"
)

func quorum(members int) int { return members/2 + 1 }

// healthy reports whether a machine is a working etcd member. Hints from outside Omni count only to
// tell which member is to blame once Omni finds etcd unhealthy.
func (c Cluster) healthy(m Machine) bool {
	return m.Voter && m.Running && !m.unreachable() && (c.EtcdHealthy || !m.Suspect)
}

// peers is the rest of the control plane, as seen from one of its machines.
type peers struct {
	voters, healthy            int
	down, joining, stillWiping []Machine
}

func (c Cluster) peersOf(self Machine) peers {
	var p peers
	for _, m := range c.controlPlane() {
		switch {
		case m.Name == self.Name:
			continue
		case m.wiping():
			p.stillWiping = append(p.stillWiping, m)
		case m.InSet && !m.Voter:
			p.joining = append(p.joining, m)
		}
		if m.Voter {
			p.voters++
			if c.healthy(m) {
				p.healthy++
			} else {
				p.down = append(p.down, m)
			}
		}
	}
	return p
}

// whyNotRemove returns "" if a control-plane machine may be taken out of its set now.
func (c Cluster) whyNotRemove(m Machine) string {
	if !c.Bootstrapped || c.TearingDown {
		return ""
	}
	p := c.peersOf(m)
	switch {
	case len(p.stillWiping) > 0:
		return fmt.Sprintf("waiting for %s to leave first", progress.List(names(p.stillWiping)))
	case p.voters == 0 && m.Voter && !c.healthy(m):
		return "it is the only etcd member, and holds the cluster's data; bring it back, or restore the cluster from a backup"
	case p.voters == 0:
		return "it is the last etcd member; waiting for another to join"
	case !m.Voter:
		return ""
	case !c.keepsQuorum(m, p):
		return quorumAtRisk(p)
	case !c.APIReady:
		// More members may be down than have been noticed.
		return "the Kubernetes API does not answer, so etcd may be without quorum"
	case !c.healthy(m):
		return ""
	case len(p.joining) > 0:
		return fmt.Sprintf("waiting for %s to join etcd first", progress.List(names(p.joining)))
	case len(p.down) > 0:
		return fmt.Sprintf("waiting for the unhealthy %s to recover or be deleted first", progress.List(names(p.down)))
	case !c.EtcdHealthy:
		return "waiting for Omni to find etcd healthy"
	case p.voters+1 < c.Replicas:
		return "waiting for the control plane to be back at full size first"
	default:
		return ""
	}
}

// keepsQuorum reports whether etcd has quorum both with the member and without it.
func (c Cluster) keepsQuorum(m Machine, p peers) bool {
	healthyBefore := p.healthy
	if c.healthy(m) {
		healthyBefore++
	}
	return healthyBefore >= quorum(p.voters+1) && p.healthy >= quorum(p.voters)
}

// whyNotAbandon returns "" if a control-plane machine may be destroyed before Omni has wiped it. It may
// still count as an etcd member then.
func (c Cluster) whyNotAbandon(m Machine) string {
	if !c.Bootstrapped || c.TearingDown {
		return ""
	}
	p := c.peersOf(m)
	quorumIfStillMember := p.healthy >= quorum(p.voters+1)
	servingWithoutIt := !m.Connected && c.APIReady && p.healthy >= quorum(p.voters)
	if quorumIfStillMember || servingWithoutIt {
		return ""
	}
	return quorumAtRisk(p)
}

func quorumAtRisk(p peers) string {
	if len(p.down) == 0 {
		return "etcd would be left without quorum; bring this machine back"
	}
	return fmt.Sprintf("etcd would be left without quorum, as only %d of the other %d members are healthy; bring back %s",
		p.healthy, p.voters, progress.List(names(p.down)))
}

// whyUnsettled returns "" if every control-plane machine but the given one is a healthy member, so that
// another may join.
func (c Cluster) whyUnsettled(except Machine) string {
	p := c.peersOf(except)
	switch {
	case len(p.stillWiping) > 0:
		return fmt.Sprintf("waiting for %s to leave", progress.List(names(p.stillWiping)))
	case len(p.joining) > 0:
		return fmt.Sprintf("waiting for %s to join etcd", progress.List(names(p.joining)))
	case len(p.down) > 0:
		return fmt.Sprintf("waiting for the unhealthy %s to recover or be deleted", progress.List(names(p.down)))
	case p.voters == 0 && c.Bootstrapped:
		return "etcd has no member left; restore the cluster from a backup"
	case p.voters > 0 && (!c.EtcdHealthy || !c.APIReady):
		return "waiting for Omni to find etcd and the Kubernetes API healthy"
	default:
		return ""
	}
}
