package record

import (
	"cmp"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// Health is how sure one can be that a machine is broken.
type Health int

const (
	// Healthy means that nothing is known against it.
	Healthy Health = iota
	// Unobserved means that its back end or its cluster's API could not be asked.
	Unobserved
	// Suspect means that it is not in service, for a cause that may pass or that a new machine would share.
	Suspect
	// Failed means that it is not in service, and is not expected back.
	Failed
)

// NodeGrace is how long a Node may be silent or missing before that counts against its machine. It outlasts a reboot.
const NodeGrace = 5 * time.Minute

// Diagnose judges one of the Members by evidence of a fault, never by the lack of news. The cause is nil for a healthy one.
func (a Assessment) Diagnose(m Member, now time.Time) (Health, *Cause) {
	// A Node that is ready outweighs its infrastructure's word, unless that is that nothing is left to destroy.
	if gone := m.infrastructure.among(infrav1.VMGoneReason); gone != nil {
		return Failed, gone
	}
	if m.Ready() {
		return Healthy, nil
	}
	member := m.joined() || m.OmniID() != ""
	// An edit of the inventory stops no node, so a member is then judged by its Node alone.
	misfiled := m.infrastructure.among(infrav1.ClaimLostReason, infrav1.NodeChangedReason) != nil
	if loss := m.infrastructure.among(losses...); loss != nil && (!member || !misfiled) {
		return Failed, loss
	}
	if blind := m.infrastructure.among(unobservable...); blind != nil {
		return Unobserved, blind
	}
	if !member {
		return Suspect, m.Problem()
	}
	if blind := a.o.workloadUnobserved(); blind != nil {
		return Unobserved, blind
	}
	halt, silence := m.infrastructure.among(halts...), m.silence()
	rebooting := a.Reported.State.activity() == Upgrading
	// A VM that does not run may only be migrating or booting, so it gets the same grace.
	stopped := halt.among(infrav1.VMNotRunningReason) != nil
	switch {
	case silence != nil && (stopped || !rebooting) && now.Sub(a.o.watchedSince(silence.Since)) >= NodeGrace:
		return Failed, cmp.Or(halt, silence)
	case silence != nil || m.unready() != nil:
		return Suspect, cmp.Or(halt, silence, m.unready())
	case !m.joined() && now.Sub(m.CreationTimestamp.Time) >= NodeGrace:
		// A younger Machine may be a member that was just moved here, and whose Node core has yet to find.
		return Suspect, m.Problem()
	}
	return Unobserved, cmp.Or(m.source().lacks(clusterv1.MachineNodeReadyCondition), m.source().says(WaitingForNodeReason, "its Node has not been looked at yet"))
}

// watchedSince moves a time up to when the cluster's API last came back. No kubelet could report before that, and a
// Machine's condition keeps its time when it goes from "cannot be asked" to "silent", as both are Unknown.
func (o Observation) watchedSince(since time.Time) time.Time {
	for _, condition := range []string{clusterv1.ClusterRemoteConnectionProbeCondition, clusterv1.ClusterControlPlaneAvailableCondition} {
		if back := o.cluster().affirms(condition); back != nil && back.Since.After(since) {
			since = back.Since
		}
	}
	return since
}

func (o Observation) workloadUnobserved() *Cause {
	return cmp.Or(o.cluster().lacks(clusterv1.ClusterRemoteConnectionProbeCondition), o.cluster().lacks(clusterv1.ClusterControlPlaneAvailableCondition))
}
