package omni

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/talos/pkg/machinery/constants"
)

// A component is a part of Kubernetes that is upgraded in a step of its own.
type component struct {
	name string
	// section and field say where its image is in a Talos configuration.
	section, field, image string
	reported              func(Report) string
}

// components are in the order of an upgrade; all but the last are static pods.
var components = []component{
	{"kube-apiserver", "cluster", "apiServer", constants.KubernetesAPIServerImage, func(r Report) string { return r.APIServerVersion }},
	{"kube-controller-manager", "cluster", "controllerManager", constants.KubernetesControllerManagerImage, func(r Report) string { return r.ControllerManagerVersion }},
	{"kube-scheduler", "cluster", "scheduler", constants.KubernetesSchedulerImage, func(r Report) string { return r.SchedulerVersion }},
	{"kubelet", "machine", "kubelet", constants.KubeletImage, func(r Report) string { return r.KubeletVersion }},
}

var staticPods = components[:len(components)-1]

// runs returns a component's version on a member, which is the one it joined with until it says otherwise.
func (p *pass) runs(m *member, c component) string {
	if machine := p.machines[m.id]; machine != nil {
		return cmp.Or(c.reported(machine.report), m.kubernetesVersion)
	}
	return m.kubernetesVersion
}

type kubernetesStep struct {
	member    *member
	component component
}

func byNodeName(a, b *member) int {
	return cmp.Or(cmp.Compare(a.nodeName, b.nodeName), cmp.Compare(a.id, b.id))
}

// kubernetesSteps lists what is left to do: component by component, by node name, locked nodes last.
func (p *pass) kubernetesSteps(members []*member, version string) []kubernetesStep {
	var steps, locked []kubernetesStep
	for _, c := range components {
		for _, m := range slices.SortedFunc(slices.Values(members), byNodeName) {
			switch done := p.runs(m, c) == version && cmp.Or(m.images[c.name], version) == version; {
			case done, c.section == "cluster" && !m.controlPlane:
			case p.locked(m):
				locked = append(locked, kubernetesStep{m, c})
			default:
				steps = append(steps, kubernetesStep{m, c})
			}
		}
	}
	return append(steps, locked...)
}

// upgradeKubernetes takes the next step if the whole cluster is ready, and says how things stand. A cluster
// counts as upgrading until it has once been ready at the wanted version.
func (p *pass) upgradeKubernetes(ctx context.Context, c *cluster, members []*member, ready bool) *omnires.KubernetesUpgradeStatus {
	wanted := p.specs[c.name].TypedSpec().Value
	steps := p.kubernetesSteps(members, wanted.KubernetesVersion)
	if ready && len(steps) == 0 {
		c.finishedKubernetes = wanted.KubernetesVersion
	}
	res := omnires.NewKubernetesUpgradeStatus(c.name)
	spec := res.TypedSpec().Value
	spec.LastUpgradeVersion = c.finishedKubernetes
	if len(steps) == 0 && c.finishedKubernetes == wanted.KubernetesVersion {
		spec.Phase, spec.UpgradeVersions = specs.KubernetesUpgradeStatusSpec_Done, p.kubernetesUpgrades(ctx, wanted)
		return res
	}
	spec.Phase, spec.CurrentUpgradeVersion = specs.KubernetesUpgradeStatusSpec_Upgrading, wanted.KubernetesVersion
	if c.finishedKubernetes == wanted.KubernetesVersion {
		spec.Phase = specs.KubernetesUpgradeStatusSpec_Reverting
	}
	spec.Status = "waiting for the cluster to be ready"
	if len(steps) > 0 {
		spec.Step = fmt.Sprintf("updating %s on %s", steps[0].component.name, steps[0].member.nodeName)
		if ready {
			spec.Status = p.takeKubernetesStep(steps[0], wanted.KubernetesVersion)
		}
	}
	return res
}

func (p *pass) takeKubernetesStep(step kubernetesStep, version string) (status string) {
	m, name := step.member, step.component.name
	if p.locked(m) && p.runs(m, step.component) != version {
		return "waiting for the machine to be unlocked"
	}
	if m.images[name] != version && p.takeStep(m, name, version) {
		if m.images == nil {
			m.images = map[string]string{}
		}
		m.images[name] = version
	}
	return "waiting for it to restart"
}

func (p *pass) kubernetesUpgrades(ctx context.Context, spec *specs.ClusterSpec) (versions []string) {
	for _, version := range p.talosRelease(ctx, spec.TalosVersion).GetCompatibleKubernetesVersions() {
		if version != spec.KubernetesVersion && validateKubernetesChange(spec.KubernetesVersion, version, "") == nil {
			versions = append(versions, version)
		}
	}
	return versions
}

// describeUpgradePatches publishes the steps taken as patches of Omni's own. They come after the users'
// patches, so an image pinned there does not opt a machine out.
func (p *pass) describeUpgradePatches() {
	for _, m := range p.members {
		if len(m.images) == 0 {
			continue
		}
		var text []byte
		section := ""
		for _, c := range components {
			if m.images[c.name] == "" {
				continue
			}
			if c.section != section {
				text, section = fmt.Appendf(text, "%s:\n", c.section), c.section
			}
			text = fmt.Appendf(text, "  %s:\n    image: %s:v%s\n", c.field, c.image, m.images[c.name])
		}
		patch := omnires.NewConfigPatch("900-cm-" + m.id + "-kubernetes-upgrade")
		patch.Metadata().Labels().Set(omnires.LabelCluster, m.cluster.name)
		patch.Metadata().Labels().Set(omnires.LabelClusterMachine, m.id)
		flag(patch, omnires.LabelSystemPatch, true)
		if p.check(patch.TypedSpec().Value.SetUncompressedData(text)) {
			p.outputs = append(p.outputs, patch)
		}
	}
}
