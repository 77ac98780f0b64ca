package record

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Equal reports whether two summaries say the same.
func (s Summary) Equal(other Summary) bool {
	return reflect.DeepEqual(s.bounded(), other.bounded())
}

// With returns the record as it is after the cluster has changed.
func (r Record) With(s Summary, now time.Time) Record {
	s = s.bounded()
	event := Event{Time: now.UTC().Truncate(time.Second), State: s.State}
	if len(r.History) > 0 {
		event.Change = Printable(strings.Join(changes(r.Summary, s), "; "))
	}
	r.History = slices.Concat(r.History[max(len(r.History)-maxHistory+1, 0):], []Event{event})
	r.FormatVersion, r.Summary = FormatVersion, s
	return r
}

func changes(before, after Summary) (all []string) {
	note := func(what, from, to string) {
		if from != to {
			all = append(all, fmt.Sprintf("%s: %s to %s", what, cmp.Or(from, "none"), cmp.Or(to, "none")))
		}
	}
	note("name", before.Namespace+"/"+before.Name, after.Namespace+"/"+after.Name)
	note("management", string(before.Management), string(after.Management))
	note("Kubernetes", before.KubernetesVersion, after.KubernetesVersion)
	note("Talos", before.TalosVersion, after.TalosVersion)
	for _, group := range after.Groups {
		note(group.label(), sizeIn(before.Groups, group), sizeIn(after.Groups, group))
	}
	for _, group := range before.Groups {
		if sizeIn(after.Groups, group) == "" {
			note(group.label(), sizeIn(before.Groups, group), "")
		}
	}
	note("networks", strings.Join(before.Networks, ","), strings.Join(after.Networks, ","))
	note("control-plane VMs", fmt.Sprint(before.ControlPlaneVMs), fmt.Sprint(after.ControlPlaneVMs))
	if after.Reason != "" && after.Reason != before.Reason {
		all = append(all, after.Reason)
	}
	return all
}

func (g Group) label() string {
	if g.Role == ControlPlane {
		return "control plane"
	}
	return g.Name
}

func sizeIn(groups []Group, like Group) string {
	if i := slices.IndexFunc(groups, func(g Group) bool { return g.label() == like.label() }); i >= 0 {
		return fmt.Sprint(groups[i].Size)
	}
	return ""
}
