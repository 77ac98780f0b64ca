package omni

import (
	"context"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/omni/client/pkg/omni/resources"
	"github.com/siderolabs/omni/client/pkg/omni/resources/common"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// clusterAttachments are the types whose resources go with the cluster named in their label.
var clusterAttachments = []resource.Type{
	omnires.ConfigPatchType, omnires.ExtensionsConfigurationType, omnires.KubernetesManifestGroupType, omnires.KubernetesHealthCheckType,
}

// cascade passes a teardown on: from a cluster to its workers and then its control plane, and from a
// set or a Link to the nodes. A node goes at once, before its machine is wiped.
func (p *pass) cascade(ctx context.Context) {
	hasWorkers := map[string]bool{}
	for _, set := range p.sets {
		if !isControlPlane(set) {
			hasWorkers[label(set, omnires.LabelCluster)] = true
		}
	}
	for _, set := range p.sets {
		name := label(set, omnires.LabelCluster)
		p.protect(ctx, set)
		if p.clusterGoing(name) && !tearingDown(set) && (!isControlPlane(set) || !hasWorkers[name]) {
			set.Metadata().SetPhase(resource.PhaseTearingDown)
			p.check(p.store.Update(ctx, set))
		}
	}
	for id, node := range p.nodes {
		if tearingDown(node) || p.setGoing(label(node, omnires.LabelMachineSet)) || p.linkGoing(id) {
			p.destroy(ctx, node.Metadata())
			delete(p.nodes, id)
		}
	}
}

func (p *pass) clusterGoing(name string) bool {
	return p.specs[name] == nil || tearingDown(p.specs[name])
}

func (p *pass) setGoing(id string) bool { return p.sets[id] == nil || tearingDown(p.sets[id]) }

func (p *pass) linkGoing(id string) bool {
	return p.machines[id] != nil && (p.links[id] == nil || tearingDown(p.links[id]))
}

// protect keeps a resource from being destroyed before what depends on it.
func (p *pass) protect(ctx context.Context, res resource.Resource) {
	if !tearingDown(res) && res.Metadata().Finalizers().Add(controllerName) {
		p.check(p.store.Update(ctx, res))
	}
}

// reconcileLinks keeps `connected` current, and unregisters the machines whose Link is going.
func (p *pass) reconcileLinks(ctx context.Context) {
	for id, machine := range p.machines {
		link := p.links[id]
		if p.linkGoing(id) && p.members[id] == nil {
			p.destroy(ctx, omnires.NewKernelArgs(id).Metadata())
			p.destroy(ctx, omnires.NewMachineLabels(id).Metadata())
			delete(p.machines, id)
			machine.order(Orders{})
		} else if connected := p.connected(machine); link != nil && link.TypedSpec().Value.Connected != connected {
			link.TypedSpec().Value.Connected = connected
			p.check(p.store.Update(ctx, link, state.WithExpectedPhaseAny()))
		}
	}
}

func (p *pass) connected(machine *Session) bool {
	return machine != nil && (machine.up || p.disconnectAfter == Never || !p.reached(machine.silentSince.Add(p.disconnectAfter)))
}

// finishTeardowns destroys whatever is tearing down and has nothing left that depends on it.
func (p *pass) finishTeardowns(ctx context.Context) {
	for id, link := range p.links {
		if p.machines[id] == nil {
			p.destroy(ctx, link.Metadata())
		}
	}
	for id, set := range p.sets {
		if tearingDown(set) && len(p.bySet[id]) == 0 {
			p.destroy(ctx, set.Metadata())
			p.requeue()
		}
	}
	for name, spec := range p.specs {
		if p.clusters[name] == nil {
			p.destroy(ctx, spec.Metadata())
		}
	}
	for _, kind := range common.UserManagedResourceTypes {
		if kind == omnires.ClusterType || kind == omnires.MachineSetType {
			continue
		}
		for _, res := range p.listKind(ctx, kind) {
			if tearingDown(res) {
				p.destroy(ctx, res.Metadata())
			}
		}
	}
}

func (p *pass) destroyAttachments(ctx context.Context, name string) {
	for _, kind := range clusterAttachments {
		for _, res := range p.listKind(ctx, kind, withLabel(omnires.LabelCluster, name)) {
			p.destroy(ctx, res.Metadata())
		}
	}
}

func (p *pass) listKind(ctx context.Context, kind resource.Type, opts ...state.ListOption) []resource.Resource {
	found, err := p.store.List(ctx, resource.NewMetadata(resources.DefaultNamespace, kind, "", resource.VersionUndefined), opts...)
	p.check(err)
	return found.Items
}

// destroy removes a user's resource. One with someone else's finalizer is left tearing down.
func (p *pass) destroy(ctx context.Context, ptr resource.Pointer) {
	res, err := p.store.UpdateWithConflicts(ctx, ptr, func(res resource.Resource) error {
		res.Metadata().SetPhase(resource.PhaseTearingDown)
		res.Metadata().Finalizers().Remove(controllerName)
		return nil
	}, state.WithExpectedPhaseAny())
	if !state.IsNotFoundError(err) && p.check(err) && res.Metadata().Finalizers().Empty() {
		p.check(p.store.Destroy(ctx, ptr))
	}
}
