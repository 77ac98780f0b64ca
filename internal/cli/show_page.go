package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/record"
)

// latestEvents is how much history is shown without -o wide.
const latestEvents = 10

// cluster puts first what a reader came for: the state, its cause and the next step.
func (p *page) cluster(c *clusterstate.Detail, commandLine func(...string) string) {
	p.styledField("Cluster", c.Name, bold)
	p.field("Description", c.Description)
	p.styledField("State", joinPresent(", ", string(c.State), when(c.Paused, "paused")), stateStyle(c.State))
	p.blocker(c.Blocker)
	if words := nextStep(c); words != nil {
		p.styledField("Next", commandLine(words...), cyan)
	}
	p.gap()
	p.field("Namespace", c.Namespace)
	p.field("Family", joinPresent(", ", c.Family, formatPresent("flavour %s", c.Flavour)))
	p.field("Kubernetes", versionsText(c.Kubernetes))
	p.field("Talos", versionsText(c.Talos))
	p.field("Endpoint", c.Endpoint)
	p.field("Networks", networksText(c))
	p.field("Router", routerText(c.Router))
	p.field("Name in Omni", c.OmniCluster)
	p.field("Created", joinPresent(" ", timeText(c.Created), formatPresent("(%s ago)", ageOf(c.Created))))
	p.field("Notes", joinPresent(", ", when(c.Protected, "protected from deletion"), when(c.Management == record.Self, "manages itself")))

	addTable(p, "Groups", groupColumns, c.Groups)
	addTable(p, "Machines", machineColumns, c.Machines)
	addTable(p, "Strays: in Omni, with no machine here", strayColumns, c.Strays)
	title, history := "History", c.History
	if len(history) > latestEvents && !p.look.wide {
		title = fmt.Sprintf("History (the last %d of %d; -o wide shows all)", latestEvents, len(history))
		history = history[len(history)-latestEvents:]
	}
	addTable(p, title, eventColumns, history)
}

func (p *page) group(c *clusterstate.Detail, g shownGroup) {
	p.styledField("Group", c.Name+"/"+g.Name, bold)
	p.styledField("State", string(g.State), stateStyle(g.State))
	if i := slices.IndexFunc(g.Machines, func(m clusterstate.Machine) bool { return m.Problem != nil }); i >= 0 {
		p.blocker(g.Machines[i].Problem)
	} else if g.State != record.Running {
		p.blocker(c.Blocker)
	}
	p.gap()
	p.field("Namespace", c.Namespace)
	p.field("Flavour", g.Flavour)
	p.field("Kubernetes", g.Version)
	p.field("Size", fmt.Sprintf("%d wanted, %d present, %d ready", g.Wanted, g.Current, g.Ready))
	p.field("Object", g.Object)
	p.field("Notes", groupNotes(g.Group))
	addTable(p, "Machines", machineColumns, g.Machines)
}

func (p *page) blocker(b *clusterstate.Blocker) {
	if b == nil {
		return
	}
	style := plain
	if b.Failure {
		style = red
	}
	p.styledField("Blocker", cmp.Or(b.Message, b.Reason), style)
	p.styledField("", joinPresent(", ", b.Kind+" "+b.Name, b.Reason, formatPresent("for %s", ageOf(b.Since))), faint)
}

// nextStep returns the words of the command that a newcomer most likely needs now, or nil.
func nextStep(c *clusterstate.Detail) []string {
	held := slices.IndexFunc(c.Groups, func(g clusterstate.Group) bool { return g.HeldBack && g.Version != c.Kubernetes.Wanted })
	switch {
	case c.Paused:
		return nil
	case hasFailed(c.State), c.State == record.Warning:
		return []string{"recover", c.Name, "--dry-run"}
	case c.State != record.Running:
		return nil
	case held >= 0:
		return []string{"upgrade", c.Name, "--release", c.Groups[held].Name}
	case len(c.Groups) == 1 && c.Family != "":
		return []string{"create", "nodegroup", c.Name + "/workers"}
	default:
		return nil
	}
}

func versionsText(v clusterstate.Versions) string {
	if len(v.Running) == 0 || slices.Equal(v.Running, []string{v.Wanted}) {
		return v.Wanted
	}
	return joinPresent(" ", v.Wanted, "(machines run "+strings.Join(v.Running, ", ")+")")
}

func networksText(c *clusterstate.Detail) string {
	others := slices.DeleteFunc(slices.Clone(c.Networks), func(name string) bool { return name == c.PublicNetwork || name == c.PrivateNetwork })
	return joinPresent(", ", append([]string{formatPresent("%s (public)", c.PublicNetwork), formatPresent("%s (private)", c.PrivateNetwork)}, others...)...)
}

func routerText(r *clusterstate.Router) string {
	switch {
	case r == nil:
		return ""
	case r.ID == nil:
		return "not yet made"
	default:
		return joinPresent(", ", fmt.Sprintf("ID %d", *r.ID), when(!r.Ready, "not ready"), formatPresent("public %s", r.PublicIP), formatPresent("private %s", r.PrivateIP))
	}
}
