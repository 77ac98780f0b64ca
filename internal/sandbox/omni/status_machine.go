package omni

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

const architecture = "amd64"

var clusterMachineStages = map[Stage]specs.ClusterMachineStatusSpec_Stage{
	StageMaintenance: specs.ClusterMachineStatusSpec_CONFIGURING,
	StageInstalling:  specs.ClusterMachineStatusSpec_INSTALLING,
	StageBooting:     specs.ClusterMachineStatusSpec_BOOTING,
	StageRunning:     specs.ClusterMachineStatusSpec_RUNNING,
	StageUpgrading:   specs.ClusterMachineStatusSpec_UPGRADING,
	StageResetting:   specs.ClusterMachineStatusSpec_DESTROYING,
}

func (p *pass) describeMachines(ctx context.Context) {
	userLabels := byID(list[*omnires.MachineLabels](ctx, p.store))
	for id, machine := range p.machines {
		res := omnires.NewMachine(id)
		res.Metadata().Labels().Set(omnires.MachineAddressLabel, machine.address)
		res.TypedSpec().Value.ManagementAddress = machine.address
		res.TypedSpec().Value.Connected = p.connected(machine)
		p.outputs = append(p.outputs, res, p.labelledStatus(machine, userLabels[id]))
	}
	for _, m := range p.members {
		p.outputs = append(p.outputs, clusterMachine(m), p.clusterMachineStatus(m))
		if machine := p.machines[m.id]; machine != nil && (m.nodeName != "" || m.cluster.etcd.memberID(m.id) != 0) {
			p.outputs = append(p.outputs, clusterMachineIdentity(m, machine))
		}
	}
}

func (p *pass) labelledStatus(machine *Session, userLabels *omnires.MachineLabels) *omnires.MachineStatus {
	status := p.machineStatus(machine)
	if userLabels != nil {
		for key, value := range userLabels.Metadata().Labels().Raw() {
			status.Metadata().Labels().Set(key, value)
		}
	}
	return status
}

func (p *pass) machineStatus(machine *Session) *omnires.MachineStatus {
	res, m, report := omnires.NewMachineStatus(machine.id), p.members[machine.id], machine.report
	spec := res.TypedSpec().Value
	spec.TalosVersion = "v" + report.TalosVersion
	spec.ManagementAddress = machine.address
	spec.Connected = p.connected(machine)
	spec.Maintenance = report.Stage == StageMaintenance
	spec.Hardware = hardwareStatus(machine.hardware, report.Installed)
	spec.Network = networkStatus(machine.hardware, report.Hostname)
	spec.PlatformMetadata = &specs.MachineStatusSpec_PlatformMetadata{Platform: machine.hardware.Platform, InstanceId: machine.hardware.InstanceID}
	spec.PowerState = specs.MachineStatusSpec_POWER_STATE_UNSUPPORTED
	if m != nil {
		spec.Cluster, spec.Role = m.cluster.name, specs.MachineStatusSpec_WORKER
		if m.controlPlane {
			spec.Role = specs.MachineStatusSpec_CONTROL_PLANE
		}
		labelMember(res, m)
	}
	// A machine in no cluster that still has a configuration does not accept Omni's credentials.
	invalid := m == nil && !spec.Maintenance
	flag(res, omnires.MachineStatusLabelConnected, spec.Connected)
	flag(res, omnires.MachineStatusLabelDisconnected, !spec.Connected)
	flag(res, omnires.MachineStatusLabelAvailable, m == nil)
	flag(res, omnires.MachineStatusLabelReadyToUse, spec.Connected && !invalid)
	flag(res, omnires.MachineStatusLabelInvalidState, invalid)
	flag(res, omnires.MachineStatusLabelReportingEvents, true)
	flag(res, omnires.MachineStatusLabelInstalled, report.Installed)
	labelHardware(res, machine.hardware)
	return res
}

func labelHardware(res *omnires.MachineStatus, hardware Hardware) {
	labels := res.Metadata().Labels()
	labels.Set(omnires.MachineStatusLabelArch, architecture)
	labels.Set(omnires.MachineStatusLabelPlatform, hardware.Platform)
	labels.Set(omnires.MachineStatusLabelTalosVersion, res.TypedSpec().Value.TalosVersion)
	labels.Set(omnires.MachineStatusLabelCores, fmt.Sprint(hardware.Cores))
	labels.Set(omnires.MachineStatusLabelMem, fmt.Sprintf("%dGiB", hardware.MemoryMiB>>10))
	labels.Set(omnires.MachineStatusLabelStorage, fmt.Sprintf("%dGB", hardware.DiskBytes/1e9))
}

func hardwareStatus(hardware Hardware, installed bool) *specs.MachineStatusSpec_HardwareStatus {
	return &specs.MachineStatusSpec_HardwareStatus{
		Arch:          architecture,
		Processors:    []*specs.MachineStatusSpec_HardwareStatus_Processor{{CoreCount: hardware.Cores, ThreadCount: hardware.Cores}},
		MemoryModules: []*specs.MachineStatusSpec_HardwareStatus_MemoryModule{{SizeMb: hardware.MemoryMiB}},
		Blockdevices:  []*specs.MachineStatusSpec_HardwareStatus_BlockDevice{{LinuxName: "/dev/vda", Size: hardware.DiskBytes, SystemDisk: installed}},
	}
}

func networkStatus(hardware Hardware, hostname string) *specs.MachineStatusSpec_NetworkStatus {
	status := &specs.MachineStatusSpec_NetworkStatus{Hostname: hostname}
	for _, nic := range hardware.Interfaces {
		status.NetworkLinks = append(status.NetworkLinks,
			&specs.MachineStatusSpec_NetworkStatus_NetworkLinkStatus{LinuxName: nic.Name, HardwareAddress: nic.MAC, LinkUp: true})
		if nic.Address.IsValid() {
			status.Addresses = append(status.Addresses, nic.Address.String())
		}
	}
	return status
}

func labelMember(res resource.Resource, m *member) {
	res.Metadata().Labels().Set(omnires.LabelCluster, m.cluster.name)
	res.Metadata().Labels().Set(omnires.LabelMachineSet, m.set)
	flag(res, omnires.LabelControlPlaneRole, m.controlPlane)
	flag(res, omnires.LabelWorkerRole, !m.controlPlane)
}

func clusterMachine(m *member) *omnires.ClusterMachine {
	res := omnires.NewClusterMachine(m.id)
	labelMember(res, m)
	res.TypedSpec().Value.KubernetesVersion = m.kubernetesVersion
	if m.leaving {
		res.Metadata().SetPhase(resource.PhaseTearingDown)
	}
	return res
}

func (p *pass) clusterMachineStatus(m *member) *omnires.ClusterMachineStatus {
	res := omnires.NewClusterMachineStatus(m.id)
	labelMember(res, m)
	spec := res.TypedSpec().Value
	spec.ConfigApplyStatus = specs.ConfigApplyStatus_PENDING
	if machine := p.machines[m.id]; machine != nil {
		spec.Stage, spec.Ready = clusterMachineStages[machine.report.Stage], p.ready(m)
		spec.ManagementAddress, spec.LastConfigError = machine.address, machine.report.ConfigError
		spec.ConfigUpToDate = p.applied(m) && !m.heldBack
		res.Metadata().Labels().Set(omnires.LabelHostname, machine.report.Hostname)
		flag(res, omnires.MachineStatusLabelConnected, p.connected(machine))
	}
	switch {
	case spec.LastConfigError != "":
		spec.ConfigApplyStatus = specs.ConfigApplyStatus_FAILED
	case p.applied(m):
		spec.ConfigApplyStatus = specs.ConfigApplyStatus_APPLIED
	}
	switch {
	case m.leaving:
		spec.Stage = specs.ClusterMachineStatusSpec_DESTROYING
	case p.unwanted(m):
		spec.Stage = specs.ClusterMachineStatusSpec_BEFORE_DESTROY
	}
	if m.nodeName != "" {
		res.Metadata().Labels().Set(omnires.ClusterMachineStatusLabelNodeName, m.nodeName)
	}
	flag(res, omnires.UpdateLocked, m.heldBack)
	return res
}

func (p *pass) applied(m *member) bool {
	machine := p.machines[m.id]
	return machine != nil && m.config != nil && machine.report.ConfigRevision == m.config.Revision
}

func (p *pass) nodeReady(m *member) bool {
	machine := p.machines[m.id]
	return machine.alive() && machine.report.NodeReady
}

func (p *pass) ready(m *member) bool { return !m.leaving && p.nodeReady(m) }

func clusterMachineIdentity(m *member, machine *Session) *omnires.ClusterMachineIdentity {
	res := omnires.NewClusterMachineIdentity(m.id)
	labelMember(res, m)
	spec := res.TypedSpec().Value
	spec.NodeIdentity = fmt.Sprintf("%x", sha256.Sum256([]byte(m.cluster.uuid+m.id)))
	spec.Nodename = cmp.Or(m.nodeName, machine.report.Hostname)
	spec.EtcdMemberId = m.cluster.etcd.memberID(m.id)
	for _, nic := range machine.hardware.Interfaces {
		if nic.Address.IsValid() {
			spec.NodeIps = append(spec.NodeIps, nic.Address.Addr().String())
		}
	}
	return res
}
