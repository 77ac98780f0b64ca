package membership

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/omnebula/omnebula/internal/progress"
)

// Scaling is the one thing to do about the control plane's size. The zero value means that all is as wanted.
type Scaling struct {
	// Create asks for a new Machine, in FailureDomain.
	Create        bool
	FailureDomain string
	// Delete names the Machine to delete.
	Delete string
	// Waiting says why a needed change is not made yet.
	Waiting string
}

// Scale decides how the control plane gets to its wanted size with up-to-date, healthy machines. One that
// must be replaced but still works as a member goes as in a rollout; a broken one goes first.
func (c Cluster) Scale() Scaling {
	all := c.controlPlane()
	strays := filter(all, func(m Machine) bool { return m.Stray })
	machines := filter(all, func(m Machine) bool { return !m.Stray })
	deleting := filter(machines, func(m Machine) bool { return m.Deleting })
	unwanted := filter(machines, Machine.unwanted)
	broken := filter(unwanted, func(m Machine) bool { return !c.healthy(m) })
	// A deleted machine that is still a healthy member may itself be waiting for a broken one to go.
	underWay := filter(deleting, func(m Machine) bool { return !m.InSet || !c.healthy(m) })

	switch {
	case c.Ending || (len(machines) == c.Replicas && len(deleting)+len(unwanted) == 0):
		return Scaling{}
	case c.Hold != "":
		return Scaling{Waiting: c.Hold}
	case len(strays) > 0:
		return Scaling{Waiting: fmt.Sprintf("the control plane in Omni has %s, for which there is no Machine", progress.List(names(strays)))}
	case len(broken) > 0 && len(underWay) == 0:
		return c.delete(c.pick(broken, machines))
	case len(machines) < c.Replicas || (len(machines) == 1 && len(deleting) == 1 && machines[0].InSet && c.Bootstrapped):
		return c.grow(machines)
	case len(deleting) > 0:
		return Scaling{Waiting: fmt.Sprintf("waiting for %s to be deleted", progress.List(names(deleting)))}
	case len(machines) == c.Replicas && c.Surge:
		return c.grow(machines)
	default:
		return c.shrink(machines, unwanted)
	}
}

// MakesRoom reports whether deleting the named machine gives up a working member before its replacement exists.
func (c Cluster) MakesRoom(name string) bool {
	all := c.controlPlane()
	return len(all) <= c.Replicas && slices.ContainsFunc(all, func(m Machine) bool { return m.Name == name && c.healthy(m) })
}

func (c Cluster) grow(machines []Machine) Scaling {
	if outside := filter(machines, func(m Machine) bool { return !m.InSet && !m.Installed }); len(outside) > 0 {
		verb := "join"
		if outside[0].Deleting {
			verb = "be deleted"
		}
		return Scaling{Waiting: fmt.Sprintf("waiting for %s to %s", outside[0].Name, verb)}
	}
	if why := c.whyUnsettled(Machine{}); why != "" {
		return Scaling{Waiting: why}
	}
	return Scaling{Create: true, FailureDomain: c.emptiestDomain(machines)}
}

func (c Cluster) shrink(machines, unwanted []Machine) Scaling {
	candidates := machines
	if chosen := filter(machines, func(m Machine) bool { return m.DeleteFirst }); len(chosen) > 0 {
		candidates = chosen
	} else if len(unwanted) > 0 && len(machines) <= c.Replicas+1 {
		candidates = unwanted
	}
	victim := c.pick(candidates, machines)
	if c.healthy(victim) {
		// A replacement must be a member before the machine that it replaces is given up.
		if outside := filter(machines, func(m Machine) bool { return !m.InSet }); len(outside) > 0 {
			return Scaling{Waiting: fmt.Sprintf("waiting for %s to join", progress.List(names(outside)))}
		}
	}
	return c.delete(victim)
}

// delete asks whether the machine could leave now, since deleting a Machine drains it and cannot be undone.
func (c Cluster) delete(m Machine) Scaling {
	var why string
	switch {
	case m.Paused:
		why = "it is paused"
	case m.InSet:
		why = c.whyNotRemove(m)
	}
	if why != "" {
		return Scaling{Waiting: fmt.Sprintf("%s cannot go yet: %s", m.Name, why)}
	}
	return Scaling{Delete: m.Name}
}

// pick prefers a machine that is no member, then an unhealthy one, a failed one, an outdated one, one in
// the fullest failure domain, and the oldest.
func (c Cluster) pick(candidates, machines []Machine) Machine {
	return slices.MinFunc(candidates, func(a, b Machine) int {
		return cmp.Or(
			trueFirst(!a.InSet, !b.InSet),
			trueFirst(!c.healthy(a), !c.healthy(b)),
			trueFirst(a.Failed, b.Failed),
			trueFirst(a.Outdated != "", b.Outdated != ""),
			trueFirst(!slices.Contains(c.FailureDomains, a.FailureDomain), !slices.Contains(c.FailureDomains, b.FailureDomain)),
			cmp.Compare(countIn(b.FailureDomain, machines), countIn(a.FailureDomain, machines)),
			a.Created.Compare(b.Created),
			cmp.Compare(a.Name, b.Name),
		)
	})
}

// emptiestDomain spreads the machines that will stay, and among equals all machines.
func (c Cluster) emptiestDomain(machines []Machine) string {
	if len(c.FailureDomains) == 0 {
		return ""
	}
	staying := filter(machines, func(m Machine) bool { return !m.unwanted() && !m.Deleting })
	return slices.MinFunc(c.FailureDomains, func(a, b string) int {
		return cmp.Or(
			cmp.Compare(countIn(a, staying), countIn(b, staying)),
			cmp.Compare(countIn(a, machines), countIn(b, machines)),
			cmp.Compare(a, b),
		)
	})
}

func countIn(domain string, machines []Machine) int {
	return len(filter(machines, func(m Machine) bool { return m.FailureDomain == domain }))
}
