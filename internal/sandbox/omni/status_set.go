package omni

import (
	"fmt"
	"maps"
	"slices"

	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// describeSets returns the status of each set, by cluster.
func (p *pass) describeSets() map[string][]*omnires.MachineSetStatus {
	requested := map[string]uint32{}
	for _, node := range p.nodes {
		requested[label(node, omnires.LabelMachineSet)]++
	}
	statuses := map[string][]*omnires.MachineSetStatus{}
	for _, id := range slices.Sorted(maps.Keys(p.sets)) {
		set := p.sets[id]
		name, status := label(set, omnires.LabelCluster), p.setStatus(set, requested[id])
		statuses[name] = append(statuses[name], status)
		p.outputs = append(p.outputs, status)
		if c := p.clusters[name]; c != nil && isControlPlane(set) {
			p.outputs = append(p.outputs, p.controlPlaneStatus(c, id))
		}
	}
	return statuses
}

func (p *pass) setStatus(set *omnires.MachineSet, requested uint32) *omnires.MachineSetStatus {
	res, members := omnires.NewMachineSetStatus(set.Metadata().ID()), p.bySet[set.Metadata().ID()]
	res.Metadata().Labels().Set(omnires.LabelCluster, label(set, omnires.LabelCluster))
	flag(res, omnires.LabelControlPlaneRole, isControlPlane(set))
	flag(res, omnires.LabelWorkerRole, !isControlPlane(set))
	spec := res.TypedSpec().Value
	spec.MachineAllocation = omnires.GetMachineAllocation(set)
	spec.Machines = &specs.Machines{
		Requested: max(requested, spec.MachineAllocation.GetMachineCount()),
		Total:     uint32(len(members)),
		Healthy:   uint32(count(members, p.ready)),
		Connected: uint32(count(members, p.memberConnected)),
	}
	spec.LockedUpdates = uint32(count(members, func(m *member) bool { return m.heldBack }))
	spec.Phase = p.setPhase(set, members, spec.Machines)
	if spec.Phase == specs.MachineSetPhase_Failed {
		spec.Error = "the control plane has no machines"
	}
	spec.Ready = spec.Phase == specs.MachineSetPhase_Running && spec.Machines.Healthy == spec.Machines.Total
	return res
}

func (p *pass) memberConnected(m *member) bool { return p.connected(p.machines[m.id]) }

func (p *pass) setPhase(set *omnires.MachineSet, members []*member, machines *specs.Machines) specs.MachineSetPhase {
	starting := func(m *member) bool {
		return !p.unwanted(m) && !m.rebooting && (p.machines[m.id] == nil || p.machines[m.id].report.Stage != StageRunning)
	}
	switch {
	case tearingDown(set):
		return specs.MachineSetPhase_Destroying
	case isControlPlane(set) && machines.Requested == 0:
		return specs.MachineSetPhase_Failed
	case machines.Total < machines.Requested, slices.ContainsFunc(members, starting):
		return specs.MachineSetPhase_ScalingUp
	case slices.ContainsFunc(members, p.unwanted):
		return specs.MachineSetPhase_ScalingDown
	case slices.ContainsFunc(members, (*member).upgradingTalos):
		return specs.MachineSetPhase_Upgrading
	case slices.ContainsFunc(members, func(m *member) bool { return !p.applied(m) }):
		return specs.MachineSetPhase_Reconfiguring
	}
	return specs.MachineSetPhase_Running
}

func (p *pass) controlPlaneStatus(c *cluster, id string) *omnires.ControlPlaneStatus {
	res := omnires.NewControlPlaneStatus(id)
	res.Metadata().Labels().Set(omnires.LabelCluster, c.name)
	res.Metadata().Labels().Set(omnires.LabelMachineSet, id)
	flag(res, omnires.LabelControlPlaneRole, true)
	res.TypedSpec().Value.Conditions = []*specs.ControlPlaneStatusSpec_Condition{
		condition(specs.ConditionType_WireguardConnection, p.connectionProblem(c)),
		condition(specs.ConditionType_Etcd, p.etcdProblem(c)),
	}
	return res
}

func condition(kind specs.ConditionType, problem string) *specs.ControlPlaneStatusSpec_Condition {
	if problem == "" {
		return &specs.ControlPlaneStatusSpec_Condition{Type: kind, Status: specs.ControlPlaneStatusSpec_Condition_Ready}
	}
	return &specs.ControlPlaneStatusSpec_Condition{
		Type:     kind,
		Status:   specs.ControlPlaneStatusSpec_Condition_NotReady,
		Severity: specs.ControlPlaneStatusSpec_Condition_Error,
		Reason:   problem,
	}
}

func (p *pass) connectionProblem(c *cluster) string {
	for _, m := range p.controlPlaneOf(c) {
		if !p.memberConnected(m) {
			return fmt.Sprintf("machine %s is not connected", m.id)
		}
	}
	return ""
}

func (p *pass) etcdProblem(c *cluster) string {
	if len(c.etcd) == 0 {
		return "etcd has no members"
	}
	for _, e := range c.etcd {
		if !e.machine.alive() {
			return fmt.Sprintf("the etcd member on machine %s is not healthy", e.machineID)
		}
	}
	for _, m := range p.controlPlaneOf(c) {
		if !m.leaving && c.etcd.memberID(m.id) == 0 {
			return fmt.Sprintf("etcd is not running on machine %s", m.id)
		}
	}
	return ""
}
