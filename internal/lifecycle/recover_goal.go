package lifecycle

import (
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/record"
	"github.com/omnebula/omnebula/internal/recovery"
)

// end accepts a cluster that is left in WARNING by what the plan has spared. It is missed if the control plane, which
// has the last word, spares a target that is still out of service.
func (r *remedy) end(cluster *clusterv1.Cluster, cause *record.Cause) *goal {
	switch {
	case r.Unchanged:
		return immediate
	case !cluster.DeletionTimestamp.IsZero():
		return &goal{gone: true}
	}
	pending := func(d *clusterstate.Detail) bool { return d.Recovering && !r.request.Empty() }
	return &goal{
		group: ControlPlane,
		met: func(d *clusterstate.Detail) bool {
			leaving, staying := r.remains(d)
			mended := d.State == record.Warning && (!r.retry || d.Blocker.Reason != cause.Reason)
			return !pending(d) && (d.State == record.Running || (mended && len(leaving)+len(staying) == 0))
		},
		missed: func(d *clusterstate.Detail) string {
			if _, staying := r.remains(d); len(staying) > 0 && !pending(d) {
				return "the recovery has left " + progress.List(staying) + " in place" + latestOutcome(d.History)
			}
			return ""
		},
	}
}

// remains returns the targets that are still there, but for the machines that have recovered by themselves.
func (r *remedy) remains(d *clusterstate.Detail) (leaving, staying []string) {
	note := func(targets []recovery.Target, name string, goes bool) {
		switch {
		case !slices.ContainsFunc(targets, func(target recovery.Target) bool { return target.Name == name }):
		case goes:
			leaving = append(leaving, name)
		default:
			staying = append(staying, name)
		}
	}
	for _, m := range d.Machines {
		if !m.Ready || m.Problem != nil {
			note(r.request.Machines, m.Name, m.Leaving)
		}
	}
	for _, stray := range d.Strays {
		note(r.request.Strays, stray.OmniID, stray.Leaving)
	}
	return leaving, staying
}

func latestOutcome(history []clusterstate.Event) string {
	for _, event := range slices.Backward(history) {
		if outcome, found := strings.CutPrefix(event.Change, recovery.OutcomePrefix); found {
			return "; the control plane's latest word: " + outcome
		}
	}
	return ""
}
