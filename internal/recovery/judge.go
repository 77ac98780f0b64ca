package recovery

import (
	"fmt"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/record"
)

// Verdict is the decision on one target.
type Verdict struct {
	Target
	// Spared says why it is left alone. It is empty for one that goes.
	Spared string
	// OnRequest means that it would go if a person named it.
	OnRequest bool

	// Member and Cause are set for a Machine that exists, and Stray for a stray that does.
	Member record.Member
	Cause  *record.Cause
	Stray  controlplanev1.Stray
}

// Judge decides on the machines of one observation.
type Judge struct {
	record.Assessment
	o   record.Observation
	now time.Time
}

// NewJudge takes the time only to tell how long a Node has been silent.
func NewJudge(o record.Observation, now time.Time) Judge {
	return Judge{Assessment: clusterstate.Assess(o), o: o, now: now}
}

// Hold says why nothing at all may be destroyed, or returns "".
func (j Judge) Hold() string {
	switch controlPlane := j.o.ControlPlane; {
	case !j.o.Cluster.DeletionTimestamp.IsZero():
		return "the cluster is being deleted"
	case j.o.Paused():
		return "the cluster is paused"
	case controlPlane == nil:
		return "the cluster has no OmniControlPlane to check it and carry it out"
	case annotations.HasPaused(controlPlane):
		return "the control plane is paused"
	case controlPlane.Spec.Suspend:
		return "the control plane is suspended"
	}
	return ""
}

// Candidates returns the machines that are out of service, and all strays.
func (j Judge) Candidates() (candidates Request) {
	for _, m := range j.Members {
		// One that is on its way in is nobody's concern yet.
		health, _ := j.Diagnose(m, j.now)
		if m.DeletionTimestamp.IsZero() && (health == record.Failed || (health == record.Suspect && m.Status.NodeRef.IsDefined())) {
			candidates.Machines = append(candidates.Machines, Target{Name: m.Name, UID: m.UID})
		}
	}
	for _, stray := range j.strays() {
		candidates.Strays = append(candidates.Strays, Target{Name: stray.ID})
	}
	return candidates
}

func (j Judge) strays() []controlplanev1.Stray {
	if j.o.ControlPlane == nil {
		return nil
	}
	return j.o.ControlPlane.Status.Strays
}

// Decide judges each target of a request. Of all of them, at most one that goes is a member of the control plane.
func (j Judge) Decide(request Request) (machines, strays []Verdict) {
	members := make(map[string]record.Member, len(j.Members))
	// changing is the control-plane member that is leaving or is to leave.
	changing := ""
	for _, m := range j.Members {
		if members[m.Name] = m; m.Role() == record.ControlPlane && !m.DeletionTimestamp.IsZero() {
			changing = m.Name
		}
	}
	takeTurn := func(v *Verdict, controlPlane bool) {
		switch {
		case v.Spared != "" || !controlPlane:
		case changing != "":
			v.Spared = fmt.Sprintf("control-plane members go one at a time, and %s is first", changing)
		default:
			changing = v.Name
		}
	}
	// A control-plane stray comes first, since no member is added while there is one.
	for _, target := range distinct(request.Strays) {
		v := j.judgeStray(target)
		takeTurn(&v, v.Stray.ControlPlane)
		strays = append(strays, v)
	}
	for _, target := range distinct(request.Machines) {
		v := Verdict{Target: target, Spared: "it is gone already"}
		if m, found := members[target.Name]; found && m.UID == target.UID {
			v = j.judgeMachine(target, m)
			takeTurn(&v, m.Role() == record.ControlPlane)
		}
		machines = append(machines, v)
	}
	return machines, strays
}

func distinct(targets []Target) (kept []Target) {
	seen := map[string]bool{}
	for _, target := range targets {
		if !seen[target.Name] {
			seen[target.Name], kept = true, append(kept, target)
		}
	}
	return kept
}

func (j Judge) judgeMachine(target Target, m record.Member) Verdict {
	health, cause := j.Diagnose(m, j.now)
	v := Verdict{Target: target, Member: m, Cause: cause}
	switch {
	case j.Hold() != "":
		v.Spared = j.Hold()
	case !m.DeletionTimestamp.IsZero():
		v.Spared = "it is being deleted already"
	case health == record.Healthy:
		v.Spared = "it is healthy"
	case health == record.Unobserved:
		v.Spared = "it cannot be looked at: " + clusterstate.Explain(cause)
	case annotations.HasPaused(m):
		v.Spared = "it is paused"
	case annotations.HasSkipRemediation(m):
		v.Spared = "it has the annotation " + clusterv1.MachineSkipRemediationAnnotation
	case m.Role() == record.ControlPlane:
		v.Spared = j.whyEtcdNeeds(m)
	case m.Labels[clusterv1.MachineDeploymentNameLabel] == "" && m.Labels[clusterv1.MachineSetNameLabel] == "":
		v.Spared = "it belongs to no group, so nothing would replace it"
	}
	if v.Spared == "" && health == record.Suspect && !target.Named {
		v.Spared, v.OnRequest = "it may yet recover: "+clusterstate.Explain(cause), true
	}
	return v
}

// whyEtcdNeeds goes by what Kubernetes shows. The control plane asks Omni as well.
func (j Judge) whyEtcdNeeds(m record.Member) string {
	isMember := func(m record.Member) bool { return m.OmniID() != "" || m.Status.NodeRef.IsDefined() }
	neverUp := j.o.ControlPlane.Annotations[controlplanev1.ClusterUUIDAnnotation] == "" && !j.o.Initialized()
	if !isMember(m) || neverUp {
		return ""
	}
	members, working := 1, 0
	for _, other := range j.Members {
		if other.Role() == record.ControlPlane && other.Name != m.Name && isMember(other) {
			if members++; other.Answers() {
				working++
			}
		}
	}
	switch {
	case members == 1:
		return "it is the only etcd member, and holds the cluster's data; bring it back, or restore the cluster from a backup"
	case working <= members/2:
		return fmt.Sprintf("etcd has no quorum without it, as only %d of its %d members are known to work; bring the others back first", working, members)
	}
	return ""
}

func (j Judge) judgeStray(target Target) Verdict {
	v := Verdict{Target: target}
	i := slices.IndexFunc(j.strays(), func(stray controlplanev1.Stray) bool { return stray.ID == target.Name })
	if i >= 0 {
		v.Stray = j.strays()[i]
	}
	owner := slices.IndexFunc(j.Members, func(m record.Member) bool { return m.OmniID() == target.Name })
	switch {
	case j.Hold() != "":
		v.Spared = j.Hold()
	case i < 0:
		v.Spared = "it is not a stray"
	case owner >= 0:
		v.Spared = "it is the machine of Machine " + j.Members[owner].Name
	case v.Stray.Connected && v.Stray.Leaving:
		v.Spared = "Omni is wiping it already"
	case v.Stray.KeptBecause != "":
		v.Spared = record.Printable(v.Stray.KeptBecause)
	case v.Stray.Connected && !target.Named:
		v.Spared, v.OnRequest = "it is connected, and may be running workloads", true
	}
	return v
}
