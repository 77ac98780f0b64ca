package record

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/upgrade"
)

// ControlPlanePool is the name of the control plane's Pool.
const ControlPlanePool = "control-plane"

// Pool is the control plane or a node group: what was asked for, and the machines that there are.
type Pool struct {
	// Name is the one in the topology, or else the MachineDeployment's.
	Name string
	Role Role
	// Object names the control plane or the MachineDeployment, once it exists.
	Object string
	// Class is a node group's class in the topology.
	Class   string
	Size    int32
	Version string
	// HeldBack means that the topology keeps it from following the cluster's version.
	HeldBack   bool
	Autoscaled bool
	// Leaving means that it is no longer asked for.
	Leaving bool
	Members []Member

	source     source
	deployment *clusterv1.MachineDeployment
}

// pools returns the control plane and then the node groups by name, and the Machines that belong to none.
func (o Observation) pools() (pools []Pool, loose []Member) {
	byDeployment, controlPlane := map[string][]Member{}, o.controlPlanePool()
	for _, m := range o.members() {
		switch name := m.Labels[clusterv1.MachineDeploymentNameLabel]; {
		case m.Role() == ControlPlane:
			controlPlane.Members = append(controlPlane.Members, m)
		case name != "":
			byDeployment[name] = append(byDeployment[name], m)
		default:
			loose = append(loose, m)
		}
	}
	pools = o.nodeGroups()
	for i := range pools {
		pools[i].Members = byDeployment[pools[i].Object]
		delete(byDeployment, pools[i].Object)
	}
	for name, members := range byDeployment {
		pools = append(pools, Pool{
			Name: cmp.Or(members[0].Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel], name), Role: Workers, Object: name,
			Leaving: true, Members: members, source: source{kind: "MachineDeployment", name: name},
		})
	}
	slices.SortFunc(pools, func(a, b Pool) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Object, b.Object)) })
	if spec := o.Cluster.Spec; !spec.ControlPlaneRef.IsDefined() && !spec.Topology.IsDefined() {
		return pools, append(controlPlane.Members, loose...)
	}
	return slices.Insert(pools, 0, controlPlane), loose
}

func (o Observation) controlPlanePool() Pool {
	pool := Pool{Name: ControlPlanePool, Role: ControlPlane, Object: o.Cluster.Spec.ControlPlaneRef.Name, Version: o.KubernetesVersion(), source: o.controlPlane()}
	pool.Size = ptr.Deref(cmp.Or(o.Cluster.Spec.Topology.ControlPlane.Replicas, o.ControlPlaneSize()), 0)
	if pool.Object == "" {
		pool.source = o.cluster()
	}
	return pool
}

// nodeGroups lays the topology over the MachineDeployments, which follow it only a moment later.
func (o Observation) nodeGroups() (pools []Pool) {
	unclaimed := map[string]Pool{}
	for _, deployment := range o.Deployments {
		pool := Pool{
			Name: deployment.Name, Role: Workers, Object: deployment.Name, Size: ptr.Deref(deployment.Spec.Replicas, 0),
			Version: deployment.Spec.Template.Spec.Version, Autoscaled: metav1.HasAnnotation(deployment.ObjectMeta, clusterv1.AutoscalerMaxSizeAnnotation),
			source: source{"MachineDeployment", deployment.Name, deployment.Status.Conditions}, deployment: deployment,
		}
		name := deployment.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
		pool.Name = cmp.Or(name, pool.Name)
		switch _, taken := unclaimed[name]; {
		case !deployment.DeletionTimestamp.IsZero():
			pools = append(pools, pool.leave())
		case name != "" && !taken && o.Cluster.Spec.Topology.IsDefined():
			unclaimed[name] = pool
		default:
			pools = append(pools, pool)
		}
	}
	for _, wanted := range o.Cluster.Spec.Topology.Workers.MachineDeployments {
		pool, exists := unclaimed[wanted.Name]
		delete(unclaimed, wanted.Name)
		if !exists {
			pool = Pool{Name: wanted.Name, Role: Workers, source: o.cluster()}
		}
		pool.Class, pool.Size, pool.HeldBack = wanted.Class, ptr.Deref(wanted.Replicas, pool.Size), upgrade.HeldBack(o.Cluster, wanted.Name)
		pool.Autoscaled = pool.Autoscaled && wanted.Replicas == nil
		if !pool.HeldBack || !exists {
			pool.Version = o.Cluster.Spec.Topology.Version
		}
		pools = append(pools, pool)
	}
	for pool := range maps.Values(unclaimed) {
		pools = append(pools, pool.leave())
	}
	return pools
}

func (p Pool) leave() Pool {
	p.Leaving, p.Size = true, 0
	return p
}

// resizing returns what the pool waits for if it has more or fewer Machines than its size, or one that joins or leaves.
func (p Pool) resizing() *Cause {
	if wait := firstCause(p.Members, Member.wait); wait != nil {
		return wait
	}
	switch have := int32(len(p.Members)); {
	case p.Object == "":
		return p.source.says(WaitingForControllerReason, fmt.Sprintf("waiting for Cluster API to create the group %s", p.Name))
	case p.Leaving:
		return p.source.says(clusterv1.DeletingReason, fmt.Sprintf("the group %s is being removed", p.Name))
	case have != p.Size:
		return cmp.Or(p.source.affirms(clusterv1.ScalingUpCondition), p.source.affirms(clusterv1.ScalingDownCondition),
			p.source.says(WaitingForMachinesReason, fmt.Sprintf("it has %d machines and should have %d", have, p.Size)))
	}
	return nil
}

// outdated returns a cause if the pool's machines are being replaced, or are about to be.
func (p Pool) outdated() *Cause {
	if p.Leaving {
		return nil
	}
	if rollout := p.source.affirms(clusterv1.RollingOutCondition); p.Object != "" && rollout != nil {
		return rollout
	}
	if p.deployment == nil {
		return nil
	}
	// The condition trails an edit by the time that three controllers take, so the specs are compared too.
	template := p.deployment.Spec.Template.Spec
	if template.Version != p.Version {
		return p.source.says(WaitingForControllerReason, fmt.Sprintf("waiting for its turn to go from %s to %s", template.Version, p.Version))
	}
	for _, m := range p.Members {
		if p.Version != "" && m.Spec.Version != "" && m.Spec.Version != p.Version {
			return p.source.says(clusterv1.RollingOutReason, fmt.Sprintf("Machine %s is at %s and has yet to be replaced", m.Name, m.Spec.Version))
		}
	}
	return nil
}
