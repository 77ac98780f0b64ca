package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/record"
)

var groupColumns = []column[clusterstate.Group]{
	{title: "NAME", value: func(g clusterstate.Group) string { return g.Name }},
	{
		title: "STATE", value: func(g clusterstate.Group) string { return string(g.State) },
		style: func(g clusterstate.Group) style { return stateStyle(g.State) },
	},
	{title: "READY", value: func(g clusterstate.Group) string { return readyText(g.Count) }},
	{title: "FLAVOUR", optional: true, value: func(g clusterstate.Group) string { return g.Flavour }},
	{title: "KUBERNETES", value: func(g clusterstate.Group) string { return g.Version }},
	{title: "OBJECT", wide: true, value: func(g clusterstate.Group) string { return g.Object }},
	{title: "NOTES", optional: true, value: groupNotes},
}

var machineColumns = []column[clusterstate.Machine]{
	{title: "NAME", value: func(m clusterstate.Machine) string { return m.Name }},
	{title: "GROUP", value: func(m clusterstate.Machine) string { return m.Group }},
	{title: "STATUS", value: machineStatus, style: machineStyle},
	{title: "VERSION", wide: true, value: func(m clusterstate.Machine) string { return m.Version }},
	{title: "ADDRESS", value: func(m clusterstate.Machine) string { return m.Address }},
	{title: "VM", optional: true, value: func(m clusterstate.Machine) string {
		if m.VMID == nil {
			return ""
		}
		return strconv.Itoa(*m.VMID)
	}},
	{title: "HOST", optional: true, value: func(m clusterstate.Machine) string { return when(m.Host != m.OmniID, m.Host) }},
	{title: "OMNI-ID", value: func(m clusterstate.Machine) string { return m.OmniID }},
	{title: "NODE", wide: true, value: func(m clusterstate.Machine) string { return m.Node }},
	{title: "AGE", value: func(m clusterstate.Machine) string { return ageOf(m.Created) }},
	{title: "PROBLEM", wide: true, optional: true, value: func(m clusterstate.Machine) string { return blockerText(m.Problem) }},
}

var strayColumns = []column[clusterstate.Stray]{
	{title: "OMNI-ID", value: func(s clusterstate.Stray) string { return s.OmniID }},
	{title: "CONTROL-PLANE", value: func(s clusterstate.Stray) string { return yesOrNo(s.ControlPlane) }},
	{title: "CONNECTED", value: func(s clusterstate.Stray) string { return yesOrNo(s.Connected) }},
}

var eventColumns = []column[clusterstate.Event]{
	{title: "TIME", value: func(e clusterstate.Event) string { return timeText(e.Time) }},
	{
		title: "STATE", value: func(e clusterstate.Event) string { return string(e.State) },
		style: func(e clusterstate.Event) style { return stateStyle(e.State) },
	},
	{title: "WHAT", optional: true, value: func(e clusterstate.Event) string { return joinPresent("; ", e.Change, e.Cause) }},
}

func hasFailed(state record.State) bool { return strings.HasSuffix(string(state), "_FAILURE") }

func stateStyle(state record.State) style {
	switch {
	case state == record.Running:
		return green
	case state == record.Warning:
		return yellow
	case hasFailed(state):
		return red
	default:
		return cyan
	}
}

// machineStatus is one word, as in `kubectl get pods`: what is wrong with the machine, or else how far it is.
func machineStatus(m clusterstate.Machine) string {
	switch {
	case m.Problem != nil && (m.Problem.Failure || m.Phase == "Running"):
		return m.Problem.Reason
	case m.Phase != "Running":
		return m.Phase
	case m.Ready:
		return "Ready"
	default:
		return "NotReady"
	}
}

func machineStyle(m clusterstate.Machine) style {
	switch {
	case m.Problem != nil && m.Problem.Failure:
		return red
	case m.Phase != "Running":
		return cyan
	case m.Ready && m.Problem == nil:
		return green
	default:
		return yellow
	}
}

func groupNotes(g clusterstate.Group) string {
	return joinPresent(", ", when(g.HeldBack, "held back"), when(g.Autoscaled, "autoscaled"))
}

func readyText(count clusterstate.Count) string {
	return fmt.Sprintf("%d/%d", count.Ready, count.Wanted)
}

func blockerText(b *clusterstate.Blocker) string {
	if b == nil {
		return ""
	}
	return joinPresent(": ", b.Reason, b.Message)
}

func timeText(t time.Time) string { return when(!t.IsZero(), t.Local().Format(time.DateTime)) }

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
