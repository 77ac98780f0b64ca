package omni

import (
	"cmp"
	"context"

	"github.com/cosi-project/runtime/pkg/safe"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
)

// Inventory is what Omni holds at one moment. Its lists are sorted by name or ID, and never nil.
type Inventory struct {
	Clusters []ClusterInfo `json:"clusters"`
	Machines []MachineInfo `json:"machines"`
	Patches  []PatchInfo   `json:"patches"`
	// Links are the IDs of the machines that have a Link.
	Links []string `json:"links"`
}

// ClusterInfo describes a cluster. The versions are those asked for.
type ClusterInfo struct {
	Name              string `json:"name"`
	UUID              string `json:"uuid"`
	Locked            bool   `json:"locked"`
	Phase             string `json:"phase"`
	Ready             bool   `json:"ready"`
	APIReady          bool   `json:"apiReady"`
	TalosVersion      string `json:"talosVersion"`
	KubernetesVersion string `json:"kubernetesVersion"`
	// APIError says why the cluster's API server could not be started.
	APIError string   `json:"apiError,omitempty"`
	Sets     []string `json:"sets"`
	// EtcdMembers are machine IDs, oldest member first.
	EtcdMembers []string            `json:"etcdMembers"`
	History     ControlPlaneHistory `json:"history"`
	// Upgrades is the history of the cluster's versions, oldest first.
	Upgrades []UpgradeEvent `json:"upgrades"`
}

// The values of MachineInfo.Role.
const (
	ControlPlane = "controlplane"
	Worker       = "worker"
)

// MachineInfo describes a registered machine. Cluster, Set and Role are empty for one in no cluster.
type MachineInfo struct {
	ID        string `json:"id"`
	Hostname  string `json:"hostname"`
	Connected bool   `json:"connected"`
	Stage     Stage  `json:"stage"`
	Cluster   string `json:"cluster,omitempty"`
	Set       string `json:"set,omitempty"`
	Role      string `json:"role,omitempty"`
	Locked    bool   `json:"locked,omitempty"`
	Leaving   bool   `json:"leaving,omitempty"`
}

// PatchInfo describes a config patch.
type PatchInfo struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster,omitempty"`
	Set     string `json:"set,omitempty"`
	Machine string `json:"machine,omitempty"`
	// Data may hold secrets, so it is left out of JSON.
	Data string `json:"-"`
}

// Inventory returns what Omni holds.
func (s *Server) Inventory(ctx context.Context) (Inventory, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inventory := Inventory{Clusters: []ClusterInfo{}, Machines: []MachineInfo{}, Patches: []PatchInfo{}, Links: []string{}}
	for _, spec := range list[*omnires.Cluster](ctx, s.store) {
		inventory.Clusters = append(inventory.Clusters, s.clusterInfo(ctx, spec))
	}
	for _, link := range list[*siderolink.Link](ctx, s.store) {
		inventory.Links = append(inventory.Links, link.Metadata().ID())
		if machine := s.machines[link.Metadata().ID()]; machine != nil {
			inventory.Machines = append(inventory.Machines, s.machineInfo(ctx, machine, link))
		}
	}
	for _, patch := range list[*omnires.ConfigPatch](ctx, s.store) {
		data, err := patchData(patch)
		if err != nil {
			return Inventory{}, err
		}
		inventory.Patches = append(inventory.Patches, PatchInfo{
			ID:      patch.Metadata().ID(),
			Cluster: label(patch, omnires.LabelCluster),
			Set:     label(patch, omnires.LabelMachineSet),
			Machine: cmp.Or(label(patch, omnires.LabelClusterMachine), label(patch, omnires.LabelMachine)),
			Data:    data,
		})
	}
	return inventory, nil
}

func (s *Server) clusterInfo(ctx context.Context, spec *omnires.Cluster) ClusterInfo {
	info := ClusterInfo{
		Name:              spec.Metadata().ID(),
		Locked:            hasAnnotation(spec, omnires.ClusterLocked),
		TalosVersion:      spec.TypedSpec().Value.TalosVersion,
		KubernetesVersion: spec.TypedSpec().Value.KubernetesVersion,
		Sets:              []string{},
		EtcdMembers:       []string{},
		Upgrades:          []UpgradeEvent{},
	}
	for _, set := range list[*omnires.MachineSet](ctx, s.store, withLabel(omnires.LabelCluster, info.Name)) {
		info.Sets = append(info.Sets, set.Metadata().ID())
	}
	if res, ok := find[*omnires.ClusterStatus](ctx, s.store, info.Name); ok {
		status := res.TypedSpec().Value
		info.Phase, info.Ready, info.APIReady = status.Phase.String(), status.Ready, status.KubernetesAPIReady
	}
	if c := s.clusters[info.Name]; c != nil {
		info.UUID, info.APIError, info.History = c.uuid, c.apiError, *s.history[c.name]
		info.Upgrades = append(info.Upgrades, c.upgrades...)
		for _, e := range c.etcd {
			info.EtcdMembers = append(info.EtcdMembers, e.machineID)
		}
	}
	return info
}

func (s *Server) machineInfo(ctx context.Context, machine *Session, link *siderolink.Link) MachineInfo {
	info := MachineInfo{ID: machine.id, Hostname: machine.report.Hostname, Connected: link.TypedSpec().Value.Connected, Stage: machine.report.Stage}
	if m := s.members[machine.id]; m != nil {
		info.Cluster, info.Set, info.Role, info.Leaving = m.cluster.name, m.set, Worker, m.leaving
		if m.controlPlane {
			info.Role = ControlPlane
		}
	}
	if node, ok := find[*omnires.MachineSetNode](ctx, s.store, machine.id); ok {
		info.Locked = hasAnnotation(node, omnires.MachineLocked)
	}
	return info
}

// SetClusterLocked locks or unlocks a cluster, as a person does in Omni's UI.
func (s *Server) SetClusterLocked(ctx context.Context, name string, locked bool) error {
	_, err := safe.StateUpdateWithConflicts(ctx, s.State(), omnires.NewCluster(name).Metadata(), func(res *omnires.Cluster) error {
		if locked {
			res.Metadata().Annotations().Set(omnires.ClusterLocked, "")
		} else {
			res.Metadata().Annotations().Delete(omnires.ClusterLocked)
		}
		return nil
	})
	return err
}

// AddClusterPatch adds a patch to all machines of a cluster, as a person does in Omni's UI.
func (s *Server) AddClusterPatch(ctx context.Context, cluster, id, data string) error {
	patch := omnires.NewConfigPatch(id)
	patch.Metadata().Labels().Set(omnires.LabelCluster, cluster)
	if err := patch.TypedSpec().Value.SetUncompressedData([]byte(data)); err != nil {
		return err
	}
	return s.State().Create(ctx, patch)
}
