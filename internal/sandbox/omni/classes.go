package omni

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/omni/client/api/omni/specs"
	"github.com/siderolabs/omni/client/pkg/cosi/labels"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// fillClassSets gives each set that has a machine class as many free machines as it asks for. Like Omni, it
// heeds no label that the class does not name.
func (p *pass) fillClassSets(ctx context.Context) {
	for _, id := range slices.Sorted(maps.Keys(p.sets)) {
		set := p.sets[id]
		allocation := omnires.GetMachineAllocation(set)
		if allocation == nil || p.setGoing(id) || p.clusterLocked(label(set, omnires.LabelCluster)) {
			continue
		}
		nodes := list[*omnires.MachineSetNode](ctx, p.store, withLabel(omnires.LabelMachineSet, id))
		free, wanted := p.freeMachinesOf(ctx, allocation.Name), int(allocation.MachineCount)
		if allocation.AllocationType == specs.MachineSetSpec_MachineAllocation_Unlimited {
			wanted = len(nodes) + len(free)
		}
		for _, surplus := range nodes[min(wanted, len(nodes)):] {
			p.destroy(ctx, surplus.Metadata())
			delete(p.nodes, surplus.Metadata().ID())
		}
		for _, machine := range free[:min(max(wanted-len(nodes), 0), len(free))] {
			node := omnires.NewMachineSetNode(machine, set)
			node.Metadata().Labels().Set(omnires.LabelManagedByMachineSetNodeController, "")
			if p.validateMachineVersion(ctx, node) == nil && p.check(p.store.Create(ctx, node)) {
				p.nodes[machine] = node
			}
		}
	}
}

func (p *pass) freeMachinesOf(ctx context.Context, name string) (ids []string) {
	class, found := find[*omnires.MachineClass](ctx, p.store, name)
	if !found || class.TypedSpec().Value.AutoProvision != nil {
		return nil
	}
	queries, err := labels.ParseSelectors(class.TypedSpec().Value.MatchLabels)
	p.check(err)
	userLabels := byID(list[*omnires.MachineLabels](ctx, p.store))
	for _, id := range slices.Sorted(maps.Keys(p.machines)) {
		status := p.labelledStatus(p.machines[id], userLabels[id])
		if err == nil && p.nodes[id] == nil && p.members[id] == nil && !p.linkGoing(id) &&
			hasLabel(status, omnires.MachineStatusLabelReadyToUse) && queries.Matches(*status.Metadata().Labels()) {
			ids = append(ids, id)
		}
	}
	return ids
}

func validateClass(class *specs.MachineClassSpec) error {
	if (len(class.MatchLabels) > 0) == (class.AutoProvision != nil) {
		return errors.New("a machine class needs either labels to match or auto-provisioning")
	}
	_, err := labels.ParseSelectors(class.MatchLabels)
	return err
}

// SetClass makes or replaces a machine class. It matches any of the selectors or, if a provider is given, has
// that provision its machines.
func (s *Server) SetClass(ctx context.Context, name string, selectors []string, provider string) error {
	return s.State().Modify(ctx, omnires.NewMachineClass(name), func(res resource.Resource) error {
		spec := res.(*omnires.MachineClass).TypedSpec().Value
		spec.MatchLabels, spec.AutoProvision = selectors, nil
		if provider != "" {
			spec.AutoProvision = &specs.MachineClassSpec_Provision{ProviderId: provider}
		}
		return nil
	})
}

// AddClassCluster makes a cluster with a patch and one set of workers from a machine class, as a person does in Omni's UI.
func (s *Server) AddClassCluster(ctx context.Context, cluster *omnires.Cluster, patch, class string, size uint32) error {
	name := cluster.Metadata().ID()
	set := omnires.NewMachineSet(omnires.WorkersResourceID(name))
	set.Metadata().Labels().Set(omnires.LabelCluster, name)
	set.Metadata().Labels().Set(omnires.LabelWorkerRole, "")
	set.TypedSpec().Value.MachineAllocation = &specs.MachineSetSpec_MachineAllocation{Name: class, MachineCount: size}
	if _, found := find[*omnires.MachineClass](ctx, s.store, class); !found {
		return fmt.Errorf("there is no machine class %q", class)
	}
	if err := s.State().Create(ctx, cluster); err != nil {
		return err
	}
	if err := s.AddClusterPatch(ctx, name, "500-"+name, patch); err != nil {
		return err
	}
	return s.State().Create(ctx, set)
}

// LabelMachine adds labels to a machine, as a person does in Omni's UI.
func (s *Server) LabelMachine(ctx context.Context, id string, add map[string]string) error {
	return s.State().Modify(ctx, omnires.NewMachineLabels(id), func(res resource.Resource) error {
		for key, value := range add {
			res.Metadata().Labels().Set(key, value)
		}
		return nil
	})
}

// Remove tears down a resource, if it exists, as a person does in Omni's UI.
func (s *Server) Remove(ctx context.Context, pointer resource.Pointer) error {
	if _, err := s.State().Teardown(ctx, pointer); err != nil && !state.IsNotFoundError(err) {
		return err
	}
	return nil
}
