package omnicontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/cluster-api/util"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/progress"
)

// adoptedNodes returns the members as the manifests describe them, or a wait while only some of those have been applied.
func (r *reconciler) adoptedNodes(ctx context.Context, p *pass) ([]omnitemplate.Node, error) {
	machineSets, err := r.machineSets(ctx, p)
	if err != nil {
		return nil, err
	}
	var nodes []omnitemplate.Node
	missing := sets.New[string]()
	for _, member := range p.controlPlane.Spec.Adopt.Members {
		if lacks := missingFor(member, p.objects, machineSets); lacks != "" {
			missing.Insert(lacks)
			continue
		}
		machine := p.objects.machines[member.Machine]
		providerID, err := r.providerIDOf(ctx, machine, member.ID)
		if err != nil {
			return nil, err
		}
		if providerID == "" {
			missing.Insert(fmt.Sprintf("%s %s to name the machine %s", machine.Spec.InfrastructureRef.Kind, machine.Spec.InfrastructureRef.Name, member.ID))
		}
		node := omnitemplate.Node{
			ID: member.ID, Machine: machine.Name, Set: omnitemplate.ControlPlaneSet, Pool: omnitemplate.PoolOfMachine(machine),
			ProviderID: providerID, Config: p.objects.configOf(machine).Spec,
		}
		if !util.IsControlPlaneMachine(machine) {
			node.Set = node.Pool.Set(p.controlPlane.Spec.WorkerSets)
		}
		nodes = append(nodes, node)
	}
	if len(missing) > 0 {
		return nil, progress.Waitf(shared.AdoptionPendingReason, "nothing is taken over while waiting for %s", progress.List(sets.List(missing))).RetryAfter(templateRetry)
	}
	return nodes, nil
}

// missingFor names an object that a member lacks, or returns "".
func missingFor(member controlplanev1.AdoptedMember, all objects, machineSets map[string]*clusterv1.MachineSet) string {
	machine := all.machines[member.Machine]
	if machine == nil || apiobject.IsDeleting(machine) {
		return "Machine " + member.Machine
	}
	switch pool, config := omnitemplate.PoolOfMachine(machine), all.configOf(machine); {
	case pool.Deployment != "" && all.deployments[pool.Deployment] == nil:
		return "MachineDeployment " + pool.Deployment
	case pool.MachineSet != "" && machineSets[pool.MachineSet] == nil:
		return "MachineSet " + pool.MachineSet
	case config == nil || apiobject.IsDeleting(config):
		return "the OmniConfig of Machine " + member.Machine
	default:
		return ""
	}
}

// providerIDOf returns "" unless the Machine's infrastructure stands for the machine with the ID. An OmniMachine
// publishes its identity only after the takeover, so the OmniConfig cannot be asked.
func (r *reconciler) providerIDOf(ctx context.Context, machine *clusterv1.Machine, id string) (string, error) {
	ref := machine.Spec.InfrastructureRef
	infrastructure, err := external.GetObjectFromContractVersionedRef(ctx, r.client, ref, machine.Namespace)
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
	}
	field := func(path ...string) string {
		value, _, _ := unstructured.NestedString(infrastructure.Object, path...)
		return value
	}
	if apiobject.IsDeleting(infrastructure) || !strings.EqualFold(cmp.Or(field("status", "identity", "uuid"), field("spec", "machineID")), id) {
		return "", nil
	}
	return field("spec", "providerID"), nil
}

// machineSets asks the API server: a MachineDeployment that is resumed before its set would make another.
func (r *reconciler) machineSets(ctx context.Context, p *pass) (map[string]*clusterv1.MachineSet, error) {
	list := &clusterv1.MachineSetList{}
	err := r.listLive(ctx, p, list)
	if err != nil {
		return nil, fmt.Errorf("listing MachineSets: %w", err)
	}
	return byName(list.Items), nil
}
