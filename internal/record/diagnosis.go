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

// NodeGrace is how long a Node may be silent or missing before that alone counts against its machine. It outlasts a reboot.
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
	if loss := m.infrastructure.among(losses...); loss != nil {
		return Failed, loss
	}
	if blind := m.infrastructure.among(unobservable...); blind != nil {
		return Unobserved, blind
	}
	if !m.joined() && m.OmniID() == "" {
		// It has never been a member.
		return Suspect, m.Problem()
	}
	if blind := a.o.workloadUnobserved(); blind != nil {
		return Unobserved, blind
	}
	halt, silence := m.infrastructure.among(halts...), m.silence()
	rebooting := a.Reported.State.activity() == Upgrading
	switch {
	case silence != nil && halt != nil && halt.Reason == infrav1.VMNotRunningReason:
		return Failed, halt
	case silence != nil && !rebooting && now.Sub(silence.Since) >= NodeGrace:
		return Failed, cmp.Or(halt, silence)
	case silence != nil || m.unready() != nil:
		return Suspect, cmp.Or(halt, silence, m.unready())
	case !m.joined() && now.Sub(m.CreationTimestamp.Time) >= NodeGrace:
		// A younger Machine may be a member that was just moved here, and whose Node core has yet to find.
		return Suspect, m.Problem()
	}
	return Unobserved, cmp.Or(m.source().lacks(clusterv1.MachineNodeReadyCondition), m.source().says(WaitingForNodeReason, "its Node has not been looked at yet"))
}

func (o Observation) workloadUnobserved() *Cause {
	return cmp.Or(o.cluster().lacks(clusterv1.ClusterRemoteConnectionProbeCondition), o.cluster().lacks(clusterv1.ClusterControlPlaneAvailableCondition))
}
