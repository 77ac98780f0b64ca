package record

import (
	"cmp"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// Member is a Machine, with what other objects say about it.
type Member struct {
	*clusterv1.Machine
	// VM is nil for other infrastructure, and where it was not read.
	VM *infrav1.OpenNebulaMachine

	// infrastructure is why its infrastructure machine is not ready, or nil.
	infrastructure *Cause
	// inOmni is what the control plane says that it waits for, or "".
	inOmni string
}

// members returns the Machines, oldest first.
func (o Observation) members() []Member {
	vms := make(map[string]*infrav1.OpenNebulaMachine, len(o.VMs))
	for _, vm := range o.VMs {
		vms[vm.Name] = vm
	}
	waits := waitsIn(o.controlPlane().denies(controlplanev1.MachinesJoinedCondition))
	members := make([]Member, len(o.Machines))
	for i, machine := range o.Machines {
		m, ref := Member{Machine: machine, inOmni: waits[machine.Name]}, machine.Spec.InfrastructureRef
		// Core repeats any provider's Ready condition on the Machine, a moment later.
		m.infrastructure = source{ref.Kind, ref.Name, machine.Status.Conditions}.lacks(clusterv1.MachineInfrastructureReadyCondition)
		if vm := vms[ref.Name]; vm != nil && ref.Kind == "OpenNebulaMachine" {
			m.VM, m.infrastructure = vm, source{ref.Kind, ref.Name, vm.Status.Conditions}.lacks(clusterv1.ReadyCondition)
		}
		members[i] = m
	}
	slices.SortFunc(members, func(a, b Member) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return members
}

// waitsIn reads the lines of the MachinesJoined condition, such as "* a, b, c and 2 more: joining".
func waitsIn(joined *Cause) map[string]string {
	if joined == nil {
		return nil
	}
	waits := map[string]string{}
	for line := range strings.Lines(joined.Message) {
		names, wait, _ := strings.Cut(strings.TrimPrefix(line, "* "), ": ")
		names, _, _ = strings.Cut(names, " and ")
		for name := range strings.SplitSeq(names, ", ") {
			waits[name] = strings.TrimSpace(wait)
		}
	}
	return waits
}

func (m Member) source() source { return source{"Machine", m.Name, m.Status.Conditions} }

// Role says whether it belongs to the control plane.
func (m Member) Role() Role {
	if isControlPlane(m.Machine) {
		return ControlPlane
	}
	return Workers
}

// OmniID is empty until Omni has the machine, and again once it has left.
func (m Member) OmniID() string { return m.Annotations[controlplanev1.MemberHook] }

// Ready reports whether its Node is ready.
func (m Member) Ready() bool {
	return !m.leaving() && m.source().affirms(clusterv1.MachineNodeReadyCondition) != nil
}

// Answers reports whether its kubelet reports, ready or not, and nothing says that the machine is down.
func (m Member) Answers() bool {
	return !m.leaving() && (m.Ready() || m.unready() != nil) && m.infrastructure.among(losses...) == nil && m.infrastructure.among(halts...) == nil
}

func (m Member) leaving() bool { return !m.DeletionTimestamp.IsZero() }
func (m Member) joined() bool  { return m.Status.NodeRef.IsDefined() }

// Problem returns what is wrong with the machine or what it waits for, or nil.
func (m Member) Problem() *Cause {
	return cmp.Or(m.obstacle(), m.wait(), m.outage(), m.infrastructure, m.unready())
}

// obstacle returns what keeps it from joining or leaving until someone acts.
func (m Member) obstacle() *Cause {
	switch {
	case m.leaving():
		return m.infrastructure.among(refusals...).failure()
	case m.joined():
		return m.infrastructure.among(obstacles...).failure()
	}
	return cmp.Or(m.bootstrap().among(obstacles...), m.infrastructure.among(obstacles...), m.infrastructure.among(losses...)).failure()
}

func (m Member) bootstrap() *Cause {
	ref := m.Spec.Bootstrap.ConfigRef
	return source{ref.Kind, ref.Name, m.Status.Conditions}.denies(clusterv1.MachineBootstrapConfigReadyCondition)
}

// wait returns what a machine that joins or leaves is waiting for, and nil for any other.
func (m Member) wait() *Cause {
	switch {
	case m.leaving():
		return m.departure()
	case m.joined():
		return nil
	case m.inOmni != "" && m.infrastructure.among(infrav1.HostReservedReason, infrav1.NodeStartedReason) != nil:
		// These two wait for Omni in turn.
		return m.source().says(WaitingForNodeReason, m.inOmni)
	}
	return cmp.Or(m.bootstrap(), m.infrastructure, m.source().says(WaitingForNodeReason, cmp.Or(m.inOmni, "waiting for its Node to appear")))
}

func (m Member) departure() *Cause {
	step := cmp.Or(m.source().affirms(clusterv1.MachineDeletingCondition), m.source().says(clusterv1.DeletingReason, "it is being deleted"))
	switch {
	case step.Reason == clusterv1.MachineDeletingWaitingForInfrastructureDeletionReason && m.infrastructure != nil:
		return m.infrastructure
	case step.Reason == clusterv1.MachineDeletingWaitingForPreTerminateHookReason && m.inOmni != "":
		step.Message = m.inOmni
	}
	return step
}

// outage returns why a machine that had joined is out of service.
func (m Member) outage() *Cause {
	if m.leaving() || !m.joined() {
		return nil
	}
	return cmp.Or(m.infrastructure.among(outages...), m.silence())
}

// silence returns the cause if core has looked at the Node, and found it gone or not reporting.
func (m Member) silence() *Cause {
	return m.source().lacks(clusterv1.MachineNodeReadyCondition).among(clusterv1.MachineNodeReadyUnknownReason, clusterv1.MachineNodeDeletedReason)
}

// unready returns the cause if its kubelet reports that the Node is not ready, as every new one does at first.
func (m Member) unready() *Cause {
	return m.source().denies(clusterv1.MachineNodeReadyCondition).among(clusterv1.MachineNodeNotReadyReason)
}

// causes returns what one of Member's methods says of each.
func causes(members []Member, of func(Member) *Cause) (found []*Cause) {
	for _, m := range members {
		if cause := of(m); cause != nil {
			found = append(found, cause)
		}
	}
	return found
}

func firstCause(members []Member, of func(Member) *Cause) *Cause {
	for _, m := range members {
		if cause := of(m); cause != nil {
			return cause
		}
	}
	return nil
}
