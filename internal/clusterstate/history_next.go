package clusterstate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/omnebula/omnebula/internal/record"
)

// RebuildTime is how long after a move a cluster's status is taken to be incomplete.
const RebuildTime = 5 * time.Minute

// Next returns the history as it should be now, and whether that differs. A pause that is not zero says when the
// passing of time alone may change the answer.
func (h History) Next(o record.Observation, now time.Time) (next History, changed bool, pause time.Duration) {
	cluster := o.Cluster
	// Until core has reported, the status says nothing about the cluster.
	reported := conditions.Has(cluster, clusterv1.ClusterAvailableCondition) || conditions.Has(cluster, clusterv1.ClusterTopologyReconciledCondition)
	if o.Paused() || !reported {
		return h, false, 0
	}
	a := record.Assess(o, h.State())
	if a.State != a.Reported.State && (a.Reported.State == record.Running || a.Reported.State == record.Warning) {
		// The answer to an edit is moments away.
		return h, false, 0
	}
	deleting := !cluster.DeletionTimestamp.IsZero()
	event := Event{Time: now, State: a.Reported.State}
	next = History{FormatVersion: historyFormat, Name: cluster.Name, UID: cluster.UID, Created: cmp.Or(h.Created, cluster.CreationTimestamp.UTC()), Asked: h.Asked, Events: h.Events}
	if !deleting {
		next.Asked = askedOf(o, a.Pools, h.Asked)
	}
	if event.State.Troubled() {
		next.Reason, event.Cause = a.Reported.Cause.Reason, Explain(a.Reported.Cause)
	}
	if len(h.Events) == 0 {
		return next.with(event), true, 0
	}
	event.Change = strings.Join(h.Asked.changesTo(next.Asked), "; ")

	// A move makes the Cluster anew, and its status then passes through states that the cluster is not in.
	if left := RebuildTime - now.Sub(resumed(cluster, now)); h.UID != cluster.UID && left > 0 && event.State != record.Running && event.Change == "" && !deleting {
		return h, false, left
	}
	if event.State != h.State() || next.Reason != h.Reason || event.Change != "" {
		return next.with(event), true, 0
	}
	return next, h.UID != next.UID || !h.Asked.equal(next.Asked), 0
}

// resumed returns when controllers began to act on a Cluster that is not paused.
func resumed(cluster *clusterv1.Cluster, now time.Time) time.Time {
	switch paused := conditions.Get(cluster, clusterv1.PausedCondition); {
	case paused == nil:
		return cluster.CreationTimestamp.Time
	case paused.Status == metav1.ConditionTrue:
		return now
	default:
		return paused.LastTransitionTime.Time
	}
}

// asked is the part of a cluster's specs whose changes are events.
type asked struct {
	Kubernetes string       `json:"kubernetes,omitempty"`
	Talos      string       `json:"talos,omitempty"`
	Replicas   int32        `json:"replicas,omitempty"`
	Flavour    string       `json:"flavour,omitempty"`
	Groups     []askedGroup `json:"groups,omitempty"`
}

type askedGroup struct {
	Name     string `json:"name"`
	Size     int32  `json:"size"`
	Flavour  string `json:"flavour,omitempty"`
	HeldBack bool   `json:"heldBack,omitempty"`
}

// askedOf keeps the earlier value of what cannot be told, as while the control plane does not exist.
func askedOf(o record.Observation, pools []record.Pool, earlier asked) asked {
	now := asked{Kubernetes: cmp.Or(record.Printable(o.KubernetesVersion()), earlier.Kubernetes), Talos: earlier.Talos, Flavour: flavourOf(o.Cluster)}
	if o.ControlPlane != nil {
		now.Talos = record.Printable(o.ControlPlane.Spec.Talos.Tag())
	}
	for _, pool := range pools {
		switch {
		case pool.Role == record.ControlPlane:
			now.Replicas = cmp.Or(pool.Size, earlier.Replicas)
		case !pool.Leaving && len(now.Groups) < maxAskedGroups:
			now.Groups = append(now.Groups, askedGroup{record.Printable(pool.Name), pool.Size, record.Printable(pool.Class), pool.HeldBack})
		}
	}
	return now
}

func (a asked) equal(b asked) bool {
	return a.Kubernetes == b.Kubernetes && a.Talos == b.Talos && a.Replicas == b.Replicas && a.Flavour == b.Flavour && slices.Equal(a.Groups, b.Groups)
}

func (a asked) group(name string) *askedGroup {
	if i := slices.IndexFunc(a.Groups, func(g askedGroup) bool { return g.Name == name }); i >= 0 {
		return &a.Groups[i]
	}
	return nil
}

func (a asked) changesTo(b asked) (changes []string) {
	note := func(happened bool, format string, args ...any) {
		if happened {
			changes = append(changes, fmt.Sprintf(format, args...))
		}
	}
	note(a.Kubernetes != b.Kubernetes && a.Kubernetes != "", "Kubernetes %s to %s", a.Kubernetes, b.Kubernetes)
	note(a.Talos != b.Talos && a.Talos != "", "Talos %s to %s", a.Talos, b.Talos)
	note(a.Flavour != b.Flavour && a.Flavour != "" && b.Flavour != "", "flavour %s to %s", a.Flavour, b.Flavour)
	note(a.Replicas != b.Replicas && a.Replicas != 0, "control plane scaled from %d to %d", a.Replicas, b.Replicas)
	// Past the limit, a group that enters or leaves the stored ones need not be new or gone.
	complete := len(a.Groups) < maxAskedGroups && len(b.Groups) < maxAskedGroups
	for _, group := range b.Groups {
		before := a.group(group.Name)
		if before == nil {
			note(complete, "group %s added with size %d", group.Name, group.Size)
			continue
		}
		note(before.Size != group.Size, "group %s scaled from %d to %d", group.Name, before.Size, group.Size)
		note(before.Flavour != group.Flavour, "group %s changed from flavour %s to %s", group.Name, before.Flavour, group.Flavour)
		note(group.HeldBack && !before.HeldBack, "group %s held back", group.Name)
		note(before.HeldBack && !group.HeldBack, "group %s no longer held back", group.Name)
	}
	for _, group := range a.Groups {
		note(complete && b.group(group.Name) == nil, "group %s removed", group.Name)
	}
	return changes
}
