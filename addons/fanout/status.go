package fanout

import (
	"cmp"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

// messageBudget bounds the messages of all entries together, so that an object with many failing clusters can be stored.
const messageBudget = 256 << 10

// entryFor returns a cluster's entry in status, and whether it has one.
func entryFor(s step, seen sighting, obj Object) (addonsv1.ClusterStatus, bool) {
	earlier := obj.DeliveryStatus().Cluster(s.cluster)
	// What status said of this generation stands until more is known, so a restart writes nothing.
	stands := earlier.Name != "" && obj.DeliveryStatus().ObservedGeneration == obj.GetGeneration()
	entry := addonsv1.ClusterStatus{Name: s.cluster, Release: earlier.Release}
	var outcome error
	switch {
	case s.why != nil:
		if outcome = s.why; s.uid == "" {
			entry.Release = addonsv1.ReleaseStatus{}
		}
	case s.action == hold || s.action == forget:
		return entry, false
	case seen.doing != nil:
		outcome = seen.doing
	case seen.last != nil && (seen.last.outcome != nil || s.action == apply):
		outcome, entry.Release = seen.last.outcome, seen.last.release
	case s.action == remove:
		outcome = progress.Waitf(addonsv1.RemovingReason, "removing what this object put into the cluster")
	case s.action == apply && stands && !seen.outdated:
		return earlier, true
	default:
		outcome = progress.Waitf(addonsv1.ReconcilingReason, "comparing the cluster with the spec")
	}
	entry.Ready = outcome == nil
	if outcome != nil {
		entry.Reason, entry.Message = addonsv1.FailedReason, progress.Shorten(outcome.Error())
	}
	if wait := progress.AsWait(outcome); wait != nil {
		entry.Reason = wait.Reason
	}
	return entry, true
}

// summarise sets the object's status from its clusters' entries.
func summarise(obj Object, entries []addonsv1.ClusterStatus, unprepared error) {
	unready := slices.DeleteFunc(slices.Clone(entries), func(entry addonsv1.ClusterStatus) bool { return entry.Ready })
	status := obj.DeliveryStatus()
	status.ObservedGeneration = obj.GetGeneration()
	status.Summary = fmt.Sprintf("%d/%d", len(entries)-len(unready), len(entries))
	status.Clusters = storable(entries)

	doneReason := clusterv1.ReadyReason
	if len(entries) == 0 {
		doneReason = addonsv1.NoClustersReason
	}
	progress.Report(obj, clusterv1.ReadyCondition, doneReason, cmp.Or(unprepared, firstCause(unready, obj.Delivery().ClusterRef.Name)))
}

// firstCause gives the first cluster's cause and names the others. A cluster that is only being looked at explains least.
func firstCause(unready []addonsv1.ClusterStatus, named string) error {
	if len(unready) == 0 {
		return nil
	}
	i := max(0, slices.IndexFunc(unready, func(entry addonsv1.ClusterStatus) bool { return entry.Reason != addonsv1.ReconcilingReason }))
	cause := &progress.Wait{Reason: unready[i].Reason, Message: unready[i].Message}
	if unready[i].Name != named {
		cause.Message = unready[i].Name + ": " + cause.Message
	}
	var others []string
	for _, entry := range slices.Delete(unready, i, i+1) {
		others = append(others, entry.Name)
	}
	if len(others) > 0 {
		cause.Message += "; also not ready: " + progress.List(others)
	}
	return cause
}

func storable(entries []addonsv1.ClusterStatus) []addonsv1.ClusterStatus {
	entries = entries[:min(len(entries), maxClusters)]
	spent := 0
	for i := range entries {
		if spent += len(entries[i].Message); spent > messageBudget {
			entries[i].Message = ""
		}
	}
	return entries
}
