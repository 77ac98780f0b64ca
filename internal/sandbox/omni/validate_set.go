package omni

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

func (s *Server) validateSet(ctx context.Context, old, set *omnires.MachineSet) error {
	name := label(set, omnires.LabelCluster)
	if err := s.requireUnlocked(ctx, name); err != nil {
		return err
	}
	if old == nil {
		return s.validateNewSet(ctx, name, set)
	}
	if err := requireSameLabels(old, set, omnires.LabelCluster, omnires.LabelControlPlaneRole, omnires.LabelWorkerRole); err != nil {
		return err
	}
	if !old.TypedSpec().Value.BootstrapSpec.EqualVT(set.TypedSpec().Value.BootstrapSpec) {
		return errors.New("the bootstrap spec cannot be changed")
	}
	if usesClass(old) != usesClass(set) &&
		len(list[*omnires.MachineSetNode](ctx, s.store, withLabel(omnires.LabelMachineSet, set.Metadata().ID()))) > 0 {
		return errors.New("a machine set that has machines cannot switch between a machine class and a list")
	}
	return nil
}

func (s *Server) validateNewSet(ctx context.Context, name string, set *omnires.MachineSet) error {
	id := set.Metadata().ID()
	_, exists := find[*omnires.MachineSet](ctx, s.store, id)
	owner, ok := find[*omnires.Cluster](ctx, s.store, name)
	switch {
	case !ok:
		return fmt.Errorf("the cluster %q does not exist", name)
	case tearingDown(owner):
		return fmt.Errorf("the cluster %q is tearing down", name)
	case isControlPlane(set) == hasLabel(set, omnires.LabelWorkerRole):
		return errors.New("a machine set needs exactly one role label")
	case !strings.HasPrefix(id, name+"-"), isControlPlane(set) != (id == omnires.ControlPlanesResourceID(name)):
		return fmt.Errorf("%q is not a valid ID for this machine set of cluster %q", id, name)
	case !isControlPlane(set) && set.TypedSpec().Value.BootstrapSpec != nil:
		return errors.New("only a control plane can have a bootstrap spec")
	case isControlPlane(set) && !exists && s.clusters[name] != nil && s.clusters[name].bootstrapped:
		return fmt.Errorf("the cluster %q is already bootstrapped and cannot be given a new control plane", name)
	}
	_, err := s.snapshotFor(set)
	return err
}

func usesClass(set *omnires.MachineSet) bool { return omnires.GetMachineAllocation(set) != nil }

func (s *Server) validateNode(ctx context.Context, old, node *omnires.MachineSetNode) error {
	if err := s.requireUnlocked(ctx, label(node, omnires.LabelCluster)); err != nil {
		return err
	}
	if isControlPlane(node) && hasAnnotation(node, omnires.MachineLocked) {
		return errors.New("a control-plane machine cannot be locked")
	}
	if old != nil {
		return requireSameLabels(old, node, omnires.LabelCluster, omnires.LabelMachineSet, omnires.LabelControlPlaneRole, omnires.LabelWorkerRole)
	}
	id := label(node, omnires.LabelMachineSet)
	set, ok := find[*omnires.MachineSet](ctx, s.store, id)
	switch {
	case !ok:
		return fmt.Errorf("the machine set %q does not exist", id)
	case tearingDown(set):
		return fmt.Errorf("the machine set %q is tearing down", id)
	case usesClass(set):
		return fmt.Errorf("the machine set %q takes its machines from a machine class", id)
	case label(set, omnires.LabelCluster) != label(node, omnires.LabelCluster), isControlPlane(set) != isControlPlane(node):
		return fmt.Errorf("the cluster and role labels differ from those of the machine set %q", id)
	}
	return s.validateMachineVersion(ctx, node)
}

// validateMachineVersion lets a machine that Omni does not know pass, as Omni does.
func (s *Server) validateMachineVersion(ctx context.Context, node *omnires.MachineSetNode) error {
	machine := s.machines[node.Metadata().ID()]
	target, ok := find[*omnires.Cluster](ctx, s.store, label(node, omnires.LabelCluster))
	if machine == nil || !ok {
		return nil
	}
	has, wants := machine.report.TalosVersion, target.TypedSpec().Value.TalosVersion
	switch {
	case minor(has) > minor(wants):
		return fmt.Errorf("the machine runs Talos %s, which is newer than the cluster's %s", has, wants)
	case minor(has) != minor(wants) && !machine.report.Installed:
		return fmt.Errorf("the machine runs Talos %s without being installed, so it cannot join a cluster of Talos %s", has, wants)
	}
	return nil
}

func (s *Server) validateNodeRemoval(ctx context.Context, node *omnires.MachineSetNode) error {
	owner, clusterExists := find[*omnires.Cluster](ctx, s.store, label(node, omnires.LabelCluster))
	set, setExists := find[*omnires.MachineSet](ctx, s.store, label(node, omnires.LabelMachineSet))
	if !clusterExists || !setExists || tearingDown(owner) || tearingDown(set) {
		return nil
	}
	if hasAnnotation(node, omnires.MachineLocked) {
		return fmt.Errorf("the machine set node %q is locked", node.Metadata().ID())
	}
	return s.requireUnlocked(ctx, owner.Metadata().ID())
}

func requireSameLabels(old, res resource.Resource, keys ...string) error {
	for _, key := range keys {
		if hasLabel(old, key) != hasLabel(res, key) || label(old, key) != label(res, key) {
			return fmt.Errorf("the label %q cannot be changed", key)
		}
	}
	return nil
}
