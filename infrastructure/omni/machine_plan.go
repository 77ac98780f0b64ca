package omni

import (
	"cmp"
	"fmt"
	"slices"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

// host is a machine in Omni, as seen from one OmniMachine.
type host struct {
	id                    string
	registered, connected bool
	hostname              string
	addresses             []string

	// mark is the one on its labels. It is mine, or else reservedFor names its holder, unless it is void.
	mark        string
	mine        bool
	reservedFor string
	// member means that the control plane has put it into the cluster for this machine's Machine.
	member bool
	// adoptable means that it is named by machineID, is in the cluster already, and is no other Machine's.
	adoptable bool
	// cluster, if not empty, has the host in a set or has yet to wipe it.
	cluster string
	// leavingOurs means that it has left its set in our cluster, and is not wiped yet.
	leavingOurs bool
	// unfit, if not empty, says why it could not join even if it were free.
	unfit string
}

func (h host) inCluster() bool { return h.member || h.adoptable }

// taken returns "" unless the host is gone or someone else's.
func (h host) taken() string {
	switch {
	case !h.registered:
		return "is not registered in Omni"
	case h.member:
		return ""
	case h.cluster != "" && !h.adoptable && (!h.mine || !h.leavingOurs):
		return "is in cluster " + h.cluster
	case h.reservedFor != "":
		return "is reserved for " + h.reservedFor
	default:
		return ""
	}
}

// obstacle returns "" if the host can join for this machine, or has.
func (h host) obstacle() string {
	switch taken := h.taken(); {
	case taken != "" || h.inCluster():
		return taken
	case !h.connected:
		return "is not connected"
	default:
		return h.unfit
	}
}

// sight is all that the choice of a host rests on.
type sight struct {
	// reserved is the host in spec.reservedID, and settled says that it can no longer be exchanged.
	reserved host
	settled  bool
	// hooked is the host that the control plane last began to add for the Machine.
	hooked host
	// marked are the IDs of all hosts that carry the machine's mark.
	marked []string

	// pool describes the candidates, which are in order of preference.
	pool       string
	candidates []host
	// closed, if not nil, says why no further host may be taken.
	closed *progress.Wait
}

// plan is the decision for one machine.
type plan struct {
	// host is the machine's from now on. Its id is empty for none.
	host host
	// reserve asks for the mark to be put on it, and release for the mark to be taken off others.
	reserve bool
	release []string
	// outcome is nil if the host has joined and is connected.
	outcome error
}

func (s sight) decide() plan {
	var p plan
	p.host, p.outcome = s.choose()
	p.reserve = p.host.id != "" && !p.host.mine && p.host.reservedFor == ""
	p.release = slices.DeleteFunc(slices.Clone(s.marked), func(id string) bool { return id == p.host.id })
	switch {
	case p.outcome != nil:
	case !p.host.inCluster():
		p.outcome = progress.Waitf(infrav1.HostReservedReason, "host %s is reserved; waiting for the OmniControlPlane to add it to the cluster", p.host.id)
	case !p.host.connected:
		p.outcome = progress.Waitf(infrav1.HostDisconnectedReason, "host %s is not connected to Omni", p.host.id)
	}
	return p
}

func (s sight) choose() (host, error) {
	switch {
	case s.settled && s.reserved.taken() != "":
		return host{}, progress.Waitf(infrav1.HostLostReason, "host %s %s; delete the Machine to have another", s.reserved.id, s.reserved.taken())
	case s.settled:
		return s.reserved, nil
	case s.hooked.member:
		// Joining is what counts, even if it happened just as this machine was giving the host up.
		return s.hooked, nil
	case s.reserved.obstacle() == "":
		return s.reserved, nil
	}
	free := slices.DeleteFunc(slices.Clone(s.candidates), func(h host) bool { return h.obstacle() != "" })
	// One that carries the mark was reserved by a pass that ended before it could record that.
	if i := slices.IndexFunc(free, func(h host) bool { return h.mine || h.inCluster() }); i >= 0 {
		return free[i], nil
	}
	switch {
	case s.closed != nil:
		return host{}, s.closed
	case len(free) > 0:
		return free[0], nil
	default:
		return host{}, s.emptyPool()
	}
}

func (s sight) emptyPool() error {
	why := make([]string, len(s.candidates))
	for i, h := range s.candidates {
		why[i] = fmt.Sprintf("%s %s", h.id, h.obstacle())
	}
	return progress.Waitf(infrav1.NoFreeHostReason, "waiting for a free host of %s: %s; register or free one in Omni",
		s.pool, cmp.Or(progress.List(why), "no registered machine matches"))
}

// record writes the decision into the spec.
func (p plan) record(spec *infrav1.OmniMachineSpec) {
	if settled(*spec) {
		return
	}
	spec.ReservedID = p.host.id
	if p.host.inCluster() {
		spec.ProviderID = spec.ProviderIDOf(p.host.id)
	}
}

// settled reports whether the machine has its host for good. It is in the spec, which outlasts a move.
func settled(spec infrav1.OmniMachineSpec) bool {
	return spec.ProviderID != "" && spec.ReservedID != ""
}
