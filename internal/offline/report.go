package offline

import (
	"fmt"
	"strings"
)

// Report says what applying the manifests would do to one cluster.
type Report struct {
	Cluster     string `json:"cluster"`
	OmniCluster string `json:"omniCluster"`
	// Changes are the writes to Omni, less those for machines that have no ID yet.
	Changes  []Change `json:"changes,omitempty"`
	Machines []Effect `json:"machines,omitempty"`
	// Refusals are why the control plane would not carry the edit out.
	Refusals []string `json:"refusals,omitempty"`
	// Notes say what could not be compared, and what would hold changes back.
	Notes []string `json:"notes,omitempty"`
}

// Change is a write to one resource in Omni.
type Change struct {
	Verb     string `json:"verb"`
	Resource string `json:"resource"`
	// Lines begin with "+ ", "- " or two spaces.
	Lines []string `json:"lines,omitempty"`
}

// Effect is what happens to some machines.
type Effect struct {
	Action   Action `json:"action"`
	Machines string `json:"machines"`
	Reason   string `json:"reason"`
}

// Action is what can happen to a machine.
type Action string

// The actions.
const (
	Add         Action = "add"
	Remove      Action = "remove"
	Replace     Action = "replace"
	Reboot      Action = "reboot"
	Reconfigure Action = "reconfigure"
)

// Differs reports whether Omni is known to differ from the manifests.
func (r Report) Differs() bool {
	return len(r.Changes)+len(r.Machines)+len(r.Refusals) > 0
}

// String returns the differences without the notes, or "" if there are none.
func (r Report) String() string {
	if !r.Differs() {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "Cluster %s (%s in Omni)\n", r.Cluster, r.OmniCluster)
	for _, change := range r.Changes {
		fmt.Fprintf(&out, "\n%s %s\n", change.Verb, change.Resource)
		for _, line := range change.Lines {
			fmt.Fprintf(&out, "  %s\n", line)
		}
	}
	if len(r.Machines) > 0 {
		out.WriteString("\nMachines:\n")
	}
	for _, effect := range r.Machines {
		fmt.Fprintf(&out, "  %-11s  %s: %s\n", effect.Action, effect.Machines, effect.Reason)
	}
	for _, refusal := range r.Refusals {
		fmt.Fprintf(&out, "\nRefused: %s\n", refusal)
	}
	return out.String()
}
