package omni

import (
	"context"
	"fmt"
	"slices"

	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// schematics hold what goes into the machines' boot images besides Talos.
type schematics struct {
	extensions map[patchScope][]string
	kernelArgs map[string]*omnires.KernelArgs
}

func (p *pass) readSchematics(ctx context.Context) schematics {
	s := schematics{extensions: map[patchScope][]string{}, kernelArgs: byID(list[*omnires.KernelArgs](ctx, p.store))}
	for _, res := range list[*omnires.ExtensionsConfiguration](ctx, p.store) {
		if !tearingDown(res) {
			s.extensions[scopeOf(res)] = res.TypedSpec().Value.Extensions
		}
	}
	return s
}

// of describes a member's image. The most specific list of extensions replaces the others.
func (s schematics) of(m *member) string {
	var extensions, args []string
	for _, scope := range []patchScope{
		{cluster: m.cluster.name},
		{cluster: m.cluster.name, label: omnires.LabelMachineSet, value: m.set},
		{cluster: m.cluster.name, label: omnires.LabelClusterMachine, value: m.id},
	} {
		if found, ok := s.extensions[scope]; ok {
			extensions = found
		}
	}
	if res := s.kernelArgs[m.id]; res != nil {
		args = res.TypedSpec().Value.Args
	}
	return fmt.Sprintf("%q %q", slices.Sorted(slices.Values(extensions)), args)
}

// upgradeTalos reboots machines into their new images, the control plane first. Each machine that is not
// ready, in any set, lowers every set's quota by one.
func (p *pass) upgradeTalos(members []*member, version string, images schematics) {
	for _, m := range members {
		if m.config == nil {
			m.talosVersion, m.schematic = version, images.of(m)
		}
		m.rebooting = m.rebooting && (!p.applied(m) || p.machines[m.id].report.Stage != StageRunning)
		m.needsReboot = !p.unwanted(m) && (m.talosVersion != version || m.schematic != images.of(m))
	}
	notReady := count(members, func(m *member) bool { return m.rebooting || !p.ready(m) })
	controlPlaneFirst := slices.ContainsFunc(members, func(m *member) bool { return m.controlPlane && (m.needsReboot || m.rebooting) })
	for _, m := range members {
		if !m.needsReboot || m.rebooting || p.locked(m) || (controlPlaneFirst && !m.controlPlane) {
			continue
		}
		if notReady < p.rebootQuota(m) && p.takeStep(m, Rebooted, version) {
			m.talosVersion, m.schematic, m.rebooting, m.needsReboot = version, images.of(m), true, false
			notReady++
		}
	}
}

func (p *pass) rebootQuota(m *member) int {
	if m.controlPlane {
		return 1
	}
	spec := p.sets[m.set].TypedSpec().Value
	return max(1, omnires.GetParallelism(spec.UpgradeStrategy, spec.UpgradeStrategyConfig, 1))
}

func (p *pass) locked(m *member) bool {
	return p.clusterLocked(m.cluster.name) || (p.nodes[m.id] != nil && hasAnnotation(p.nodes[m.id], omnires.MachineLocked))
}

func (m *member) upgradingTalos() bool { return m.needsReboot || m.rebooting }

func (p *pass) talosUpgradeStatus(ctx context.Context, c *cluster, members []*member) *omnires.TalosUpgradeStatus {
	wanted := p.specs[c.name].TypedSpec().Value.TalosVersion
	res := omnires.NewTalosUpgradeStatus(c.name)
	spec := res.TypedSpec().Value
	pending := count(members, (*member).upgradingTalos)
	switch {
	case pending == 0:
		c.finishedTalos = wanted
		spec.Phase, spec.UpgradeVersions = specs.TalosUpgradeStatusSpec_Done, p.talosRelease(ctx, wanted).GetUpgradableTalosVersions()
	case c.finishedTalos != wanted:
		spec.Phase, spec.CurrentUpgradeVersion = specs.TalosUpgradeStatusSpec_Upgrading, wanted
	case slices.ContainsFunc(members, func(m *member) bool { return m.talosVersion != wanted }):
		spec.Phase = specs.TalosUpgradeStatusSpec_Reverting
	default:
		spec.Phase = specs.TalosUpgradeStatusSpec_UpdatingMachineSchematics
	}
	if pending > 0 {
		spec.Status, spec.Step = fmt.Sprintf("%d of %d machines to go", pending, len(members)), "waiting for machines to be ready and unlocked"
	}
	if i := slices.IndexFunc(members, func(m *member) bool { return m.rebooting }); i >= 0 {
		spec.Step = "rebooting " + members[i].nodeName
	}
	spec.LastUpgradeVersion = c.finishedTalos
	return res
}
