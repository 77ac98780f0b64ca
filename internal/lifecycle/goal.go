package lifecycle

import (
	"slices"
	"strings"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/record"
)

// goal is the end of a change. The zero value is a running cluster.
type goal struct {
	// gone means that the cluster no longer exists.
	gone bool
	// met, if set, takes the place of the state RUNNING.
	met func(*clusterstate.Detail) bool
	// group, if set, is all that the change is about. Another group's failure is then not the change's.
	group string
	// missed, if set, says why the goal will not be met although the cluster is in no state of failure, or returns "".
	missed func(*clusterstate.Detail) string
}

// immediate is for a change that is complete once it is written.
var immediate = &goal{met: func(*clusterstate.Detail) bool { return true }}

func (g *goal) reached(detail *clusterstate.Detail) bool {
	if g.met != nil {
		return g.met(detail)
	}
	return !g.gone && detail.State == record.Running
}

func (g *goal) whyMissed(detail *clusterstate.Detail) string {
	if g.missed == nil {
		return ""
	}
	return g.missed(detail)
}

func (g *goal) failed(detail *clusterstate.Detail) bool {
	if !isFailure(detail.State) {
		return false
	}
	// A failure that another group has, and this one has not, is that group's.
	own := groupOf(detail, g.group)
	return own == nil || isFailure(own.State) || !slices.ContainsFunc(detail.Groups, func(other clusterstate.Group) bool {
		return other.Name != ControlPlane && isFailure(other.State)
	})
}

func isFailure(state record.State) bool { return strings.HasSuffix(string(state), "_FAILURE") }

func groupOf(detail *clusterstate.Detail, name string) *clusterstate.Group {
	if i := slices.IndexFunc(detail.Groups, func(group clusterstate.Group) bool { return group.Name == name }); i >= 0 {
		return &detail.Groups[i]
	}
	return nil
}

// sized is reached when a group has that many machines, all ready, and no others.
func sized(name string, count int32) *goal {
	return &goal{group: name, met: func(detail *clusterstate.Detail) bool {
		group := groupOf(detail, name)
		return group != nil && group.Object != "" && group.State == record.Running &&
			group.Count == clusterstate.Count{Ready: count, Current: count, Wanted: count}
	}}
}

// replaced is sized for a rollout. The counts are right before that has begun, so the whole cluster must be at rest too.
func replaced(name string, count int32) *goal {
	return &goal{group: name, met: func(detail *clusterstate.Detail) bool { return atRest(detail) && sized(name, count).met(detail) }}
}

// atRest means that no change is under way or yet to be seen by a controller.
func atRest(detail *clusterstate.Detail) bool {
	return detail.State == record.Running || detail.State == record.Warning
}

// removed is reached when nothing is left of a group.
func removed(name string) *goal {
	return &goal{group: name, met: func(detail *clusterstate.Detail) bool {
		return groupOf(detail, name) == nil &&
			!slices.ContainsFunc(detail.Machines, func(machine clusterstate.Machine) bool { return machine.Group == name })
	}}
}

// upgraded is reached when all machines but those of the held groups run the versions. An empty talos is not checked.
func upgraded(kubernetes, talos string, held []string) *goal {
	return &goal{met: func(detail *clusterstate.Detail) bool {
		behind := slices.ContainsFunc(detail.Machines, func(machine clusterstate.Machine) bool {
			return !slices.Contains(held, machine.Group) && (!machine.Ready || machine.Version != kubernetes)
		})
		unsettled := slices.ContainsFunc(detail.Groups, func(group clusterstate.Group) bool {
			return !slices.Contains(held, group.Name) && (group.Ready != group.Wanted || group.Current != group.Wanted)
		})
		// A group that stays behind may keep the cluster UPGRADING for as long as it does.
		settled := atRest(detail) || len(held) > 0 && detail.Blocker != nil && detail.Blocker.Reason == controlplanev1.PoolsBehindReason
		return settled && !behind && !unsettled && (talos == "" || slices.Equal(detail.Talos.Running, []string{talos}))
	}}
}
