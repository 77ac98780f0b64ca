package record

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// State is a cluster's state in the words of OneKS, OpenNebula's own Kubernetes service.
type State string

// The states. OneKS's DONE is not among them, since a record goes with its cluster.
const (
	Pending               State = "PENDING"
	Provisioning          State = "PROVISIONING"
	ProvisioningFailure   State = "PROVISIONING_FAILURE"
	Running               State = "RUNNING"
	Scaling               State = "SCALING"
	ScalingFailure        State = "SCALING_FAILURE"
	Upgrading             State = "UPGRADING"
	UpgradingFailure      State = "UPGRADING_FAILURE"
	Warning               State = "WARNING"
	Deprovisioning        State = "DEPROVISIONING"
	DeprovisioningFailure State = "DEPROVISIONING_FAILURE"
)

var failureOf = map[State]State{
	Provisioning: ProvisioningFailure, Scaling: ScalingFailure, Upgrading: UpgradingFailure, Deprovisioning: DeprovisioningFailure,
}

// activity returns the state that a failure interrupts, or the state itself.
func (s State) activity() State {
	for activity, failure := range failureOf {
		if s == failure {
			return activity
		}
	}
	return s
}

// Troubled reports whether the state is a failure or a warning.
func (s State) Troubled() bool { return s == Warning || s != s.activity() }

func (s State) young() bool { return s == Pending || s.activity() == Provisioning }

// Standing is a state and its cause, which is nil for RUNNING and for no other state.
type Standing struct {
	State State
	Cause *Cause
}

// busy returns an activity, or its failure if there is an obstacle.
func busy(activity State, obstacle, wait *Cause) Standing {
	if obstacle != nil {
		return Standing{failureOf[activity], obstacle}
	}
	return Standing{activity, wait}
}

// Assessment is what a cluster's objects amount to.
type Assessment struct {
	// Standing takes in edits that no controller has looked at yet, so it is RUNNING only if all that was asked for is there.
	Standing
	// Reported goes by what the controllers have said so far. It is the one to keep, as it does not change for an edit
	// that turns out to need nothing.
	Reported Standing
	// Pools has the control plane first, and the node groups by name.
	Pools []Pool
	// Members has all Machines in the order of Pools, and last those of no pool.
	Members []Member

	o        Observation
	previous State
}

// Assess is the one function that gives a cluster its state. Only the previous state, which may be empty, tells a
// cluster that has yet to reach its first size from one that is scaling, and a new Node from one that has broken.
func Assess(o Observation, previous State) Assessment {
	a := Assessment{o: o, previous: previous}
	var loose []Member
	a.Pools, loose = o.pools()
	for _, pool := range a.Pools {
		a.Members = append(a.Members, pool.Members...)
	}
	a.Members = append(a.Members, loose...)
	a.Reported = a.reported()
	a.Standing = a.Reported

	switch edit := o.unseenEdit(); {
	case o.Paused() && a.State == Running:
	case o.Paused():
		a.Cause = o.cluster().says(PausedReason, "no controller acts on the cluster until it is unpaused")
	case edit == nil || a.State.activity() == Deprovisioning:
	case a.State == Running || a.State == Warning:
		a.Standing = Standing{Upgrading, edit}
	case a.State.Troubled():
		// The edit may be the remedy.
		a.Standing = Standing{a.State.activity(), edit}
	}
	return a
}

// Paused reports whether the Cluster is paused, in either of the two ways.
func (o Observation) Paused() bool { return annotations.IsPaused(o.Cluster, o.Cluster) }

// Initialized reports whether the cluster's API has answered since the Cluster came to this management cluster.
func (o Observation) Initialized() bool {
	return ptr.Deref(o.Cluster.Status.Initialization.ControlPlaneInitialized, false)
}

func (a Assessment) reported() Standing {
	o, controlPlane := a.o, a.o.controlPlane()
	if !o.Cluster.DeletionTimestamp.IsZero() {
		return busy(Deprovisioning, a.refusal(), a.deletionWait())
	}
	syncFailure := controlPlane.denies(controlplanev1.SyncedCondition).among(syncFailures...).failure()
	obstacle := cmp.Or(o.topologyFailure(), o.infrastructure().among(obstacles...).failure(),
		syncFailure.among(badConnections...), foremostObstacle(a.Members), syncFailure)
	unavailable := o.unavailability()
	resizing := a.ofPools(Pool.resizing)
	// Every Node starts out not ready, so that is part of whatever has added it.
	unready := firstCause(a.Members, Member.unready)

	switch initialized := o.Initialized(); {
	case !initialized && len(a.Members) == 0 && obstacle == nil:
		return Standing{Pending, a.wait(resizing, unavailable)}
	case !initialized || (a.previous.young() && cmp.Or(unavailable, resizing, unready) != nil):
		return busy(Provisioning, obstacle, a.wait(resizing, unavailable, unready))
	}
	if failure := controlPlane.denies(controlplanev1.VersionsUpToDateCondition).among(upgradeFailures...); failure != nil {
		return Standing{UpgradingFailure, failure.failure()}
	}
	outage := cmp.Or(foremost(outages, append([]*Cause{o.infrastructure()}, causes(a.Members, Member.outage)...)), firstCause(a.Members, Member.outage))
	rollout := cmp.Or(a.ofPools(Pool.outdated), o.cluster().affirms(clusterv1.ClusterRollingOutCondition))
	switch upgrade, lag := a.upgrade(), a.lag(); {
	case cmp.Or(upgrade, lag, rollout) != nil:
		return busy(Upgrading, obstacle, a.wait(upgrade, resizing, rollout, lag))
	case resizing != nil:
		return busy(Scaling, obstacle, a.wait(resizing))
	case unready != nil && outage == nil && (a.previous.activity() == Scaling || a.previous.activity() == Upgrading):
		return Standing{a.previous.activity(), unready}
	}
	if trouble := cmp.Or(outage, unavailable, syncFailure, o.topologyFailure(), o.strays(), unready); trouble != nil {
		return Standing{Warning, trouble}
	}
	return Standing{State: Running}
}

func foremostObstacle(members []Member) *Cause {
	all := causes(members, Member.obstacle)
	return cmp.Or(foremost(obstacles, all), cmp.Or(all...))
}

func (a Assessment) ofPools(of func(Pool) *Cause) *Cause {
	for _, pool := range a.Pools {
		if cause := of(pool); cause != nil {
			return cause
		}
	}
	return nil
}

// StateOf returns the state of one of the Pools.
func (a Assessment) StateOf(p Pool) State {
	cluster, obstacle := a.State.activity(), foremostObstacle(p.Members)
	unready := firstCause(p.Members, Member.unready) != nil
	outage := firstCause(p.Members, Member.outage) != nil
	switch {
	case p.Leaving || cluster == Deprovisioning:
		return busy(Deprovisioning, obstacle.among(refusals...), nil).State
	case len(p.Members) == 0 && (p.Size > 0 || p.Object == ""):
		return Pending
	case p.Role == ControlPlane && a.State == UpgradingFailure && slices.Contains(upgradeFailures, a.Cause.Reason):
		return UpgradingFailure
	case cluster == Upgrading && (p.outdated() != nil || (p.Role == ControlPlane && a.upgrade() != nil)):
		return busy(Upgrading, obstacle, nil).State
	case p.resizing() == nil && (!unready || outage || cluster == Warning):
		if outage || unready || (p.Role == ControlPlane && a.o.unavailability() != nil) {
			return Warning
		}
		return Running
	case cluster.young() || !slices.ContainsFunc(p.Members, Member.joined):
		return busy(Provisioning, obstacle, nil).State
	}
	return busy(Scaling, obstacle, nil).State
}
