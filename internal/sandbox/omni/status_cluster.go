package omni

import (
	"context"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

func (p *pass) describeClusters(ctx context.Context) {
	sets := p.describeSets()
	for name, c := range p.clusters {
		if p.specs[name] == nil {
			continue
		}
		var members []*member
		for _, set := range sets[name] {
			members = append(members, p.bySet[set.Metadata().ID()]...)
		}
		id := omnires.NewClusterUUID(name)
		id.TypedSpec().Value.Uuid = c.uuid
		id.Metadata().Labels().Set(omnires.LabelClusterUUID, c.uuid)
		bootstrap := omnires.NewClusterBootstrapStatus(name)
		bootstrap.TypedSpec().Value.Bootstrapped = c.bootstrapped
		status := p.clusterStatus(c, sets[name])
		outputs := []resource.Resource{
			id, bootstrap, status,
			p.upgradeKubernetes(ctx, c, members, status.TypedSpec().Value.Ready),
			p.talosUpgradeStatus(ctx, c, members),
		}
		if c.up() || p.published[keyOf(omnires.NewKubernetesStatus(name).Metadata())] != nil {
			outputs = append(outputs, p.kubernetesStatus(c, members))
		}
		for _, res := range outputs {
			res.Metadata().Labels().Set(omnires.LabelCluster, name)
		}
		p.outputs = append(p.outputs, outputs...)
	}
}

func (p *pass) clusterStatus(c *cluster, sets []*omnires.MachineSetStatus) *omnires.ClusterStatus {
	res, wanted := omnires.NewClusterStatus(c.name), p.specs[c.name].TypedSpec().Value
	spec := res.TypedSpec().Value
	// These repeat the spec; they are not what runs.
	spec.TalosVersion, spec.KubernetesVersion = wanted.TalosVersion, wanted.KubernetesVersion
	spec.Available = len(p.controlPlaneOf(c)) > 0
	spec.HasConnectedControlPlanes = slices.ContainsFunc(p.controlPlaneOf(c), p.memberConnected)
	spec.KubernetesAPIReady = c.up()
	spec.ControlplaneReady = p.etcdProblem(c) == "" && p.connectionProblem(c) == ""
	spec.Machines = &specs.Machines{}
	phases, allReady := map[specs.MachineSetPhase]bool{}, spec.Available
	for _, set := range sets {
		status := set.TypedSpec().Value
		spec.Machines.Requested += status.Machines.Requested
		spec.Machines.Total += status.Machines.Total
		spec.Machines.Healthy += status.Machines.Healthy
		spec.Machines.Connected += status.Machines.Connected
		phases[status.Phase], allReady = true, allReady && status.Ready
	}
	spec.Phase = clusterPhase(p.clusterGoing(c.name), phases)
	spec.Ready = allReady && spec.Phase == specs.ClusterStatusSpec_RUNNING
	if p.clusterLocked(c.name) {
		res.Metadata().Annotations().Set(omnires.ClusterLocked, "")
	}
	return res
}

func clusterPhase(going bool, sets map[specs.MachineSetPhase]bool) specs.ClusterStatusSpec_Phase {
	switch {
	case going:
		return specs.ClusterStatusSpec_DESTROYING
	case len(sets) == 0, sets[specs.MachineSetPhase_Failed]:
		return specs.ClusterStatusSpec_UNKNOWN
	case sets[specs.MachineSetPhase_ScalingUp]:
		return specs.ClusterStatusSpec_SCALING_UP
	case sets[specs.MachineSetPhase_ScalingDown], sets[specs.MachineSetPhase_Destroying]:
		return specs.ClusterStatusSpec_SCALING_DOWN
	}
	return specs.ClusterStatusSpec_RUNNING
}

func (p *pass) kubernetesStatus(c *cluster, members []*member) *omnires.KubernetesStatus {
	res := omnires.NewKubernetesStatus(c.name)
	spec := res.TypedSpec().Value
	slices.SortStableFunc(members, byNodeName)
	for _, m := range members {
		machine := p.machines[m.id]
		if machine == nil || machine.report.NodeName == "" {
			continue
		}
		spec.Nodes = append(spec.Nodes,
			&specs.KubernetesStatusSpec_NodeStatus{Nodename: m.nodeName, KubeletVersion: machine.report.KubeletVersion, Ready: p.nodeReady(m)})
		if m.controlPlane {
			// Static pods use the host's network, so they need no CNI.
			pods := &specs.KubernetesStatusSpec_NodeStaticPods{Nodename: m.nodeName}
			for _, app := range staticPods {
				pods.StaticPods = append(pods.StaticPods,
					&specs.KubernetesStatusSpec_StaticPodStatus{App: app.name, Version: p.runs(m, app), Ready: machine.alive() && c.up()})
			}
			spec.StaticPods = append(spec.StaticPods, pods)
		}
	}
	return res
}

func (p *pass) talosRelease(ctx context.Context, version string) *specs.TalosVersionSpec {
	if res, ok := find[*omnires.TalosVersion](ctx, p.store, version); ok {
		return res.TypedSpec().Value
	}
	return nil
}
