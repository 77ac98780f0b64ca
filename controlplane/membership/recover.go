package membership

import (
	"fmt"
	"slices"

	"github.com/omnebula/omnebula/internal/progress"
)

// WhyNotRecover returns "" if the named Machine may be deleted now, or the named stray taken out of Omni. It looks
// at what that would do to the cluster, and not at whether the machine deserves it.
func (c Cluster) WhyNotRecover(name string, stray bool) string {
	i := slices.IndexFunc(c.Machines, func(m Machine) bool { return m.Name == name && m.Stray == stray })
	if i < 0 {
		return "the control plane does not see it"
	}
	m := c.Machines[i]
	leaving := filter(c.controlPlane(), func(other Machine) bool { return other.Deleting && other.Name != name })
	switch {
	case c.Ending || c.TearingDown:
		return "the cluster is being deleted"
	case c.Hold != "":
		return c.Hold
	case m.Paused:
		return "it is paused"
	case m.HeldBy != "":
		return heldMessage(m)
	case !m.ControlPlane || (!m.InSet && !m.Installed):
		return ""
	case len(leaving) > 0:
		return fmt.Sprintf("waiting for %s to leave first", progress.List(names(leaving)))
	}
	if why := c.whyNotRemove(m); m.InSet && why != "" {
		return why
	}
	if m.Stray && !m.Connected {
		// It is unregistered at once, so it may still count as a member of etcd.
		return c.whyNotAbandon(m)
	}
	return ""
}
