package omnicontrolplane

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
)

// objects are a cluster's Kubernetes objects, by name. They are the cache's own: copy before changing one.
type objects struct {
	machines    map[string]*clusterv1.Machine
	deployments map[string]*clusterv1.MachineDeployment
	sets        map[string]*clusterv1.MachineSet
	configs     map[string]*bootstrapv1.OmniConfig
}

func listObjects(ctx context.Context, cache client.Reader, controlPlane *controlplanev1.OmniControlPlane) (objects, error) {
	machines, deployments, configs := &clusterv1.MachineList{}, &clusterv1.MachineDeploymentList{}, &bootstrapv1.OmniConfigList{}
	sets := &clusterv1.MachineSetList{}
	options := []client.ListOption{
		client.InNamespace(controlPlane.Namespace),
		client.MatchingFields{byCluster: ownership.ClusterName(controlPlane)},
		client.UnsafeDisableDeepCopy,
	}
	err := errors.Join(cache.List(ctx, machines, options...), cache.List(ctx, deployments, options...),
		cache.List(ctx, sets, options...), cache.List(ctx, configs, options...))
	if err != nil {
		return objects{}, fmt.Errorf("listing the cluster's objects: %w", err)
	}
	return objects{
		machines: byName(machines.Items), deployments: byName(deployments.Items),
		sets: byName(sets.Items), configs: byName(withHostSettings(configs.Items)),
	}, nil
}

// listLive asks the API server for the cluster's objects of one kind.
func (r *reconciler) listLive(ctx context.Context, p *pass, list client.ObjectList) error {
	return r.live.List(ctx, list, client.InNamespace(p.controlPlane.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: ownership.ClusterName(p.controlPlane)})
}

func byName[T any, P apiobject.Pointer[T]](items []T) map[string]P {
	named := make(map[string]P, len(items))
	for i := range items {
		item := P(&items[i])
		named[item.GetName()] = item
	}
	return named
}

func anyOf[T metav1.Object](objects map[string]T, matches func(metav1.Object) bool) bool {
	for _, obj := range objects {
		if matches(obj) {
			return true
		}
	}
	return false
}

// configOf returns the Machine's OmniConfig, or nil.
func (o objects) configOf(machine *clusterv1.Machine) *bootstrapv1.OmniConfig {
	return o.configs[bootstrapv1.NameOfOmniConfig(machine)]
}

// deploymentOf returns the Machine's MachineDeployment, or nil.
func (o objects) deploymentOf(machine *clusterv1.Machine) *clusterv1.MachineDeployment {
	return o.deployments[machine.Labels[clusterv1.MachineDeploymentNameLabel]]
}

func (o objects) controlPlaneMachines() []*clusterv1.Machine {
	return o.machinesWhere(util.IsControlPlaneMachine)
}

func (o objects) workers() []*clusterv1.Machine {
	return o.machinesWhere(func(machine *clusterv1.Machine) bool { return !util.IsControlPlaneMachine(machine) })
}

func (o objects) machinesWhere(keep func(*clusterv1.Machine) bool) []*clusterv1.Machine {
	var kept []*clusterv1.Machine
	for _, machine := range o.machines {
		if keep(machine) {
			kept = append(kept, machine)
		}
	}
	return kept
}

func machineNames(machines []*clusterv1.Machine) []string {
	names := make([]string, len(machines))
	for i, machine := range machines {
		names[i] = machine.Name
	}
	slices.Sort(names)
	return names
}
