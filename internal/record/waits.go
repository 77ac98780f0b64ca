package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

func (o Observation) cluster() source {
	return source{clusterv1.ClusterKind, o.Cluster.Name, o.Cluster.Status.Conditions}
}

// controlPlane has no conditions if it is another provider's.
func (o Observation) controlPlane() source {
	s := source{kind: o.Cluster.Spec.ControlPlaneRef.Kind, name: o.Cluster.Spec.ControlPlaneRef.Name}
	if o.ControlPlane != nil {
		s.conditions = o.ControlPlane.Status.Conditions
	}
	return s
}

// infrastructure returns why the infrastructure cluster is not ready. Core repeats any provider's reason on the Cluster.
func (o Observation) infrastructure() *Cause {
	switch ref := o.Cluster.Spec.InfrastructureRef; {
	case o.Infrastructure != nil:
		return source{ref.Kind, ref.Name, o.Infrastructure.Status.Conditions}.lacks(clusterv1.ReadyCondition)
	case ref.IsDefined():
		return source{ref.Kind, ref.Name, o.Cluster.Status.Conditions}.lacks(clusterv1.ClusterInfrastructureReadyCondition)
	}
	return nil
}

func (o Observation) unavailability() *Cause {
	mirrored := o.cluster().denies(clusterv1.ClusterControlPlaneAvailableCondition)
	if mirrored == nil {
		return nil
	}
	cause := cmp.Or(o.controlPlane().denies(clusterv1.AvailableCondition), mirrored)
	cause.Reason = clusterv1.ClusterControlPlaneNotAvailableReason
	return cause
}

func (o Observation) strays() *Cause {
	cause := o.controlPlane().denies(controlplanev1.MachinesJoinedCondition).among(controlplanev1.StrayMachinesReason)
	if cause == nil || len(o.ControlPlane.Status.Strays) == 0 {
		return cause
	}
	var ids []string
	for _, stray := range o.ControlPlane.Status.Strays {
		ids = append(ids, stray.ID)
	}
	cause.Message = fmt.Sprintf("the Omni cluster has %s, for which there is no Machine; restore the Machine, or recover the cluster", progress.List(ids))
	return cause
}

// passingErrors are in the messages of topology errors that the next try mends. Core gives all errors one reason,
// so there is only the text to go by. Each has a space in it, so that no object's name can match.
var passingErrors = []string{
	"the object has been modified", "not successfully reconciled", "the cache is not started", "context deadline exceeded", "failed calling webhook",
}

func (o Observation) topologyFailure() *Cause {
	cause := o.cluster().denies(clusterv1.ClusterTopologyReconciledCondition).among(clusterv1.ClusterTopologyReconciledFailedReason)
	if cause == nil || slices.ContainsFunc(passingErrors, func(words string) bool { return strings.Contains(cause.Message, words) }) {
		return nil
	}
	return cause.failure()
}

// trails is false for an object without a status, which has other things to wait for than an edit.
func trails(observed, generation int64) bool { return observed != 0 && observed < generation }

// unseenEdit returns a cause if a controller has yet to look at an object's latest spec.
func (o Observation) unseenEdit() *Cause {
	behind := func(s source, observed, generation int64) *Cause {
		if !trails(observed, generation) {
			return nil
		}
		return s.says(WaitingForControllerReason, "waiting for its controller to take up the latest change")
	}
	var cause *Cause
	if topology := meta.FindStatusCondition(o.Cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition); topology != nil {
		cause = behind(o.cluster(), topology.ObservedGeneration, o.Cluster.Generation)
		if o.topologyFailure() == nil {
			cause = cmp.Or(cause, o.topologyWait())
		}
	}
	if o.ControlPlane != nil {
		cause = cmp.Or(cause, behind(o.controlPlane(), o.ControlPlane.Status.ObservedGeneration, o.ControlPlane.Generation))
	}
	for _, d := range o.Deployments {
		cause = cmp.Or(cause, behind(source{kind: "MachineDeployment", name: d.Name}, d.Status.ObservedGeneration, d.Generation))
	}
	return cause
}

// topologyWait returns a cause while core has not applied the topology, for another reason than an upgrade.
func (o Observation) topologyWait() *Cause {
	return o.cluster().denies(clusterv1.ClusterTopologyReconciledCondition).among(clusterv1.ClusterTopologyReconciledFailedReason,
		clusterv1.ClusterTopologyReconciledClusterClassNotReconciledReason, clusterv1.ClusterTopologyReconciledClusterCreatingReason)
}

// wait returns the first of the candidates, unless something that all of them rest on is waiting itself.
func (a Assessment) wait(candidates ...*Cause) *Cause {
	o := a.o
	var infrastructure *Cause
	if provisioned := o.Cluster.Status.Initialization.InfrastructureProvisioned; provisioned == nil || !*provisioned {
		infrastructure = o.infrastructure()
	}
	omni := o.controlPlane().denies(controlplanev1.SyncedCondition).
		among(shared.UnreachableReason, controlplanev1.ClusterLockedReason, controlplanev1.SuspendedReason)
	return cmp.Or(o.topologyWait(), infrastructure, omni, cmp.Or(candidates...),
		o.cluster().says(WaitingForControllerReason, "waiting for Cluster API to find the control plane initialized"))
}

// upgrade returns a cause while the control plane changes a version in place, or is about to.
func (a Assessment) upgrade() *Cause {
	o := a.o
	if o.ControlPlane == nil {
		return o.cluster().denies(clusterv1.ClusterTopologyReconciledCondition).among(clusterv1.ClusterTopologyReconciledClusterUpgradingReason)
	}
	if cause := o.controlPlane().denies(controlplanev1.VersionsUpToDateCondition).among(controlplanev1.UpgradingReason); cause != nil {
		return cause
	}
	spec, status := o.ControlPlane.Spec, o.ControlPlane.Status
	switch unseen := trails(status.ObservedGeneration, o.ControlPlane.Generation); {
	case spec.Version != o.KubernetesVersion():
		return cmp.Or(o.cluster().denies(clusterv1.ClusterTopologyReconciledCondition).among(clusterv1.ClusterTopologyReconciledClusterUpgradingReason),
			o.cluster().says(WaitingForControllerReason, "waiting for Cluster API to start the upgrade to "+o.KubernetesVersion()))
	case unseen && (!allAt(status.Versions, spec.Version) || !allAt(status.TalosVersions, spec.Talos.Tag())):
		return o.controlPlane().says(WaitingForControllerReason, "waiting for its controller to start the upgrade")
	}
	return nil
}

// lag returns a cause while the control plane waits for node groups, unless all that it waits for are held back on purpose.
func (a Assessment) lag() *Cause {
	cause := a.o.controlPlane().denies(controlplanev1.VersionsUpToDateCondition).among(controlplanev1.PoolsBehindReason)
	if cause == nil {
		return nil
	}
	spec, status := a.o.ControlPlane.Spec, a.o.ControlPlane.Status
	held := false
	for _, pool := range a.Pools {
		if pool.Version != "" && pool.Version != spec.Version && !pool.Leaving {
			if !pool.HeldBack {
				return cause
			}
			held = true
		}
	}
	if held && allAt(status.Versions, spec.Version) && allAt(status.TalosVersions, spec.Talos.Tag()) {
		return nil
	}
	return cause
}

func allAt(running []clusterv1.StatusVersion, version string) bool {
	return !slices.ContainsFunc(running, func(v clusterv1.StatusVersion) bool { return v.Version != version })
}

// refusal returns what keeps a cluster from going until someone acts.
func (a Assessment) refusal() *Cause {
	all := causes(a.Members, func(m Member) *Cause { return m.infrastructure })
	omni := a.o.controlPlane().affirms(clusterv1.DeletingCondition).among(badConnections...)
	return foremost(refusals, append(all, a.o.infrastructure(), omni)).failure()
}

// deletionWait follows core's order: the workers, the control plane, the infrastructure.
func (a Assessment) deletionWait() *Cause {
	departure := func(role Role) *Cause {
		return firstCause(a.Members, func(m Member) *Cause {
			if m.leaving() && m.Role() == role {
				return m.departure()
			}
			return nil
		})
	}
	var infrastructure *Cause
	step := a.o.cluster().affirms(clusterv1.ClusterDeletingCondition)
	if step.among(clusterv1.ClusterDeletingWaitingForInfrastructureDeletionReason) != nil {
		infrastructure = a.o.infrastructure()
	}
	return cmp.Or(departure(Workers), departure(ControlPlane), a.o.controlPlane().affirms(clusterv1.DeletingCondition), infrastructure, step,
		a.o.cluster().says(clusterv1.DeletingReason, "waiting for Cluster API to take up the deletion"))
}
