package omni

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// patchScope is the most specific label of a patch, with the cluster that it is confined to.
type patchScope struct{ cluster, label, value string }

// patchIndex holds the patches of each scope, sorted by ID.
type patchIndex map[patchScope][]*omnires.ConfigPatch

func indexPatches(patches []*omnires.ConfigPatch) patchIndex {
	index := patchIndex{}
	for _, patch := range patches {
		if !tearingDown(patch) {
			scope := scopeOf(patch)
			index[scope] = append(index[scope], patch)
		}
	}
	return index
}

func scopeOf(patch resource.Resource) patchScope {
	if hasLabel(patch, omnires.LabelMachine) {
		return patchScope{label: omnires.LabelMachine, value: label(patch, omnires.LabelMachine)}
	}
	cluster := label(patch, omnires.LabelCluster)
	for _, key := range []string{omnires.LabelClusterMachine, omnires.LabelMachineSet} {
		if hasLabel(patch, key) {
			return patchScope{cluster: cluster, label: key, value: label(patch, key)}
		}
	}
	return patchScope{cluster: cluster}
}

// of returns a member's patches in the order in which they apply.
func (index patchIndex) of(m *member) []*omnires.ConfigPatch {
	return slices.Concat(
		index[patchScope{cluster: m.cluster.name}],
		index[patchScope{cluster: m.cluster.name, label: omnires.LabelMachineSet, value: m.set}],
		index[patchScope{cluster: m.cluster.name, label: omnires.LabelClusterMachine, value: m.id}],
		index[patchScope{label: omnires.LabelMachine, value: m.id}],
	)
}

// configureMembers brings each member's configuration up to date, and gives each machine its orders.
func (p *pass) configureMembers() {
	for _, m := range p.members {
		if !p.unwanted(m) {
			p.configure(m)
		}
	}
	for id, machine := range p.machines {
		machine.order(p.ordersFor(p.members[id]))
	}
}

func (p *pass) configure(m *member) {
	patches := p.patches.of(m)
	revision := revisionOf(m, patches)
	outdated := m.config != nil && m.config.Revision != revision
	m.heldBack = outdated && p.locked(m)
	if m.config != nil && (!outdated || m.heldBack) {
		return
	}
	config := &Config{
		Revision:          revision,
		Cluster:           m.cluster.name,
		ClusterUUID:       m.cluster.uuid,
		ControlPlane:      m.controlPlane,
		TalosVersion:      m.talosVersion,
		Schematic:         m.schematic,
		KubernetesVersion: m.kubernetesVersion,
	}
	for _, patch := range patches {
		data, err := patchData(patch)
		if !p.check(err) {
			return
		}
		config.Patches = append(config.Patches, Patch{ID: patch.Metadata().ID(), Data: data})
	}
	m.config = config
}

func revisionOf(m *member, patches []*omnires.ConfigPatch) string {
	text := fmt.Appendln(nil, m.cluster.uuid, m.set, m.talosVersion, m.schematic, m.kubernetesVersion)
	for _, patch := range patches {
		md := patch.Metadata()
		text = fmt.Appendln(text, md.ID(), md.Created().UnixNano(), md.Version())
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func (p *pass) ordersFor(m *member) Orders {
	switch {
	case m == nil:
		return Orders{Registered: true}
	case m.leaving:
		// A control-plane machine leaves etcd before it is wiped.
		return Orders{Registered: true, Wipe: !p.linkGoing(m.id) && m.cluster.etcd.memberID(m.id) == 0}
	}
	orders := Orders{Registered: true, Config: m.config}
	orders.ClusterUp = m.cluster.up() && (!m.controlPlane || m.cluster.etcd.memberID(m.id) != 0)
	if m.cluster.api != nil {
		orders.API = m.cluster.api.config
	}
	return orders
}
