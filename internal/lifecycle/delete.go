package lifecycle

import (
	"context"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/teardown"
)

// PlanDeleteCluster deletes a cluster. One that manages itself is refused: that takes a seed, which package teardown starts.
func (s *Service) PlanDeleteCluster(ctx context.Context, ref Ref) (*Plan, error) {
	return newPlan(ctx, func(ctx context.Context) (*Plan, error) {
		cluster, err := s.cluster(ctx, ref)
		if err != nil {
			return nil, err
		}
		a, err := teardown.Assess(ctx, s.client, cluster)
		switch {
		case err != nil:
			return nil, err
		case a.NeedsSeed:
			return nil, conflict("cluster %s manages itself, so deleting it here would destroy its controllers and leak its other machines. "+
				"This moves it to a temporary seed first: omnebula delete cluster %s --namespace %s", ref.Name, ref.Name, ref.Namespace)
		case a.Refusal != nil:
			return nil, conflict("%v", a.Refusal)
		}
		return &Plan{
			Cluster: refOf(cluster), Summary: fmt.Sprintf("Delete cluster %s.", ref), Effects: a.Effects,
			Destructive: true, Unchanged: !cluster.DeletionTimestamp.IsZero(),
			essence: append([]string{fmt.Sprint("orphans: ", a.Orphans)}, a.Instances...), goal: &goal{gone: true},
			check: s.trial(func(ctx context.Context) error { return s.remove(ctx, cluster, client.DryRunAll) }),
			write: func(ctx context.Context) error { return s.remove(ctx, cluster) },
		}, nil
	})
}

// PlanDeleteNodeGroup deletes a node group and its machines.
func (s *Service) PlanDeleteNodeGroup(ctx context.Context, ref Ref, group string) (*Plan, error) {
	return s.planChange(ctx, ref, func(s *subject) (*change, error) { return s.deleteNodeGroup(group) })
}

func (s *subject) deleteNodeGroup(name string) (*change, error) {
	if name == ControlPlane {
		return nil, invalid("group", "the control plane goes only with its cluster").listing(s.groupNames())
	}
	if s.leaving(name) {
		// Nothing is left to write, but the command that was interrupted can wait again.
		return &change{Plan: Plan{Summary: fmt.Sprintf("Node group %s of cluster %s is being deleted already.", name, s.ref()), goal: removed(name)}}, nil
	}
	group, err := s.group("group", name)
	if err != nil {
		return nil, err
	}
	if err := s.refuseProtected(group); err != nil {
		return nil, err
	}
	c := &change{Plan: Plan{Summary: fmt.Sprintf("Delete node group %s of cluster %s.", name, s.ref()), Destructive: true, goal: removed(name)}}
	c.effect("It has %s. %s", machines(group.size()), fateOfMachines)
	if group.autoscaled() {
		c.essence = []string{"whatever the autoscaler has made"}
	}
	s.warnIfLastWorkers(c, group)
	if group.entry == nil {
		c.removal = group.deployment
		c.effect("Its templates stay, since other groups may use them.")
		return c, nil
	}
	workers := &editOf(c, s.cluster).Spec.Topology.Workers
	workers.MachineDeployments = slices.DeleteFunc(workers.MachineDeployments, func(entry clusterv1.MachineDeploymentTopology) bool { return entry.Name == name })
	if len(workers.MachineDeployments) == 0 {
		// The schema refuses an empty list, and an empty workers.
		workers.MachineDeployments = nil
	}
	return c, nil
}

// refuseProtected forestalls the admission policy. That would deny Cluster API the deletion after the group has left the topology.
func (s *subject) refuseProtected(group nodeGroup) error {
	protection, marked := s.cluster.Labels[controlplanev1.ProtectedLabel]
	if !marked || protection == "false" || group.deployment == nil || group.deployment.Labels[controlplanev1.ProtectedLabel] == "false" {
		return nil
	}
	return conflict("cluster %s is protected from deletion, and so are its node groups. To lift that: kubectl label --namespace %s cluster %s %s-",
		s.cluster.Name, s.cluster.Namespace, s.cluster.Name, controlplanev1.ProtectedLabel)
}
