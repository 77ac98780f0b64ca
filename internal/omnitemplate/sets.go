package omnitemplate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// Pool is a group of workers, by the names under which an entry of workerSets can mean it.
type Pool struct {
	Deployment string
	Topology   string
	// MachineSet counts only without a Deployment.
	MachineSet string
}

// PoolOfDeployment returns the pool of a MachineDeployment's Machines.
func PoolOfDeployment(deployment *clusterv1.MachineDeployment) Pool {
	return Pool{Deployment: deployment.Name, Topology: deployment.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel]}
}

// PoolOfMachine returns the pool of a worker.
func PoolOfMachine(machine *clusterv1.Machine) Pool {
	return Pool{
		Deployment: machine.Labels[clusterv1.MachineDeploymentNameLabel],
		Topology:   machine.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel],
		MachineSet: machine.Labels[clusterv1.MachineSetNameLabel],
	}
}

// Entry returns the pool's entry of workerSets, or nil.
func (p Pool) Entry(entries []controlplanev1.WorkerSet) *controlplanev1.WorkerSet {
	for _, name := range []string{cmp.Or(p.Deployment, p.MachineSet), p.Topology} {
		for i, entry := range entries {
			// A label holds a digest of a long name.
			if entry.Name == name || format.MustEqualValue(entry.Name, name) {
				return &entries[i]
			}
		}
	}
	return nil
}

// Set returns the name of the set that the pool's new machines join.
func (p Pool) Set(entries []controlplanev1.WorkerSet) string {
	if entry := p.Entry(entries); entry != nil {
		return cmp.Or(entry.OmniName, WorkerSet(cmp.Or(p.Deployment, entry.Name)))
	}
	return WorkerSet(p.Deployment)
}

func renderSets(cluster Cluster, nodes []Node) ([]setDocument, error) {
	entries, err := entriesBySet(cluster, nodes)
	if err != nil {
		return nil, err
	}
	members := map[string][]string{}
	for _, node := range nodes {
		members[node.Set] = append(members[node.Set], node.ID)
	}
	controlPlanes, err := renderSet(cluster, ControlPlaneSet, controlplanev1.WorkerSet{SetSettings: cluster.Settings.ControlPlaneSet})
	if err != nil {
		return nil, fmt.Errorf("controlPlaneSet: %w", err)
	}
	if oidc := cluster.Settings.OIDC; oidc != (controlplanev1.OIDC{}) {
		text, err := oidcPatch(oidc)
		if err != nil {
			return nil, err
		}
		controlPlanes.addPatch(baseWeight, SetID(cluster.Name, ControlPlaneSet), oidcPatchName, text)
	}
	controlPlanes.Kind, controlPlanes.Machines = "ControlPlane", members[ControlPlaneSet]
	controlPlanes.BootstrapSpec = cluster.Settings.BootstrapSpec
	controlPlanes.BootstrapSpec.ClusterUUID = strings.ToLower(controlPlanes.BootstrapSpec.ClusterUUID)
	sets := []setDocument{controlPlanes}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		workers, err := renderSet(cluster, name, entries[name])
		if err != nil {
			return nil, fmt.Errorf("worker set %s: %w", entries[name].Name, err)
		}
		workers.Kind, workers.Name, workers.Machines = "Workers", name, members[name]
		sets = append(sets, workers)
	}
	return sets, nil
}

// entriesBySet returns every worker set with its entry, which is empty if it has none.
func entriesBySet(cluster Cluster, nodes []Node) (map[string]controlplanev1.WorkerSet, error) {
	all := cluster.Settings.WorkerSets
	bySet := map[string]controlplanev1.WorkerSet{}
	for _, entry := range all {
		if entry.OmniName == "" {
			continue
		}
		if other, taken := bySet[entry.OmniName]; taken {
			return nil, fmt.Errorf("worker sets %s and %s have the same omniName", min(other.Name, entry.Name), max(other.Name, entry.Name))
		}
		bySet[entry.OmniName] = entry
	}
	add := func(set string, pool Pool) {
		if entry := pool.Entry(all); bySet[set].Name == "" {
			bySet[set] = *cmp.Or(entry, &controlplanev1.WorkerSet{})
		}
	}
	for _, pool := range cluster.Pools {
		add(pool.Set(all), pool)
	}
	// A member cannot move, so a set that its pool no longer names keeps the pool's settings.
	for _, node := range nodes {
		if node.Set != ControlPlaneSet {
			add(node.Set, node.Pool)
		}
	}
	return bySet, nil
}

func renderSet(cluster Cluster, name string, entry controlplanev1.WorkerSet) (setDocument, error) {
	settings, err := renderSettings(SetID(cluster.Name, name), entry.TalosSettings, cluster.Values)
	return setDocument{
		Descriptors:     entry.Descriptors,
		UpdateStrategy:  complete(entry.UpdateStrategy),
		UpgradeStrategy: complete(entry.UpgradeStrategy),
		DeleteStrategy:  complete(entry.DeleteStrategy),
		settingsFields:  settings,
	}, cmp.Or(err, validateDescriptors(entry.Descriptors))
}

// complete gives a limit its type, without which Omni ignores it.
func complete(strategy controlplanev1.Strategy) controlplanev1.Strategy {
	if strategy.Rolling.MaxParallelism > 0 {
		strategy.Type = cmp.Or(strategy.Type, controlplanev1.StrategyRolling)
	}
	return strategy
}
