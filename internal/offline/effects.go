package offline

import (
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// planEffects says what the changes do to the machines that stay.
func (d *differ) planEffects(changes []omnitemplate.Change) {
	after := d.after(changes)
	for _, m := range d.members {
		if m.replaced || m.pool == nil || m.pool.size(1) == 0 {
			continue
		}
		was, will := d.stateOf(m, d.actual), d.stateOf(m, after)
		if m.pool.heldBack {
			will.kubernetes = was.kubernetes
		}
		reboots := reasons(
			differs(was.talos, will.talos, "Talos "+was.talos+" -> "+will.talos),
			differs(was.extensions, will.extensions, "system extensions"),
			differs(was.kernelArgs, will.kernelArgs, "kernel arguments"),
		)
		inPlace := reasons(
			differs(was.kubernetes, will.kubernetes, "Kubernetes "+was.kubernetes+" -> "+will.kubernetes),
			differs(was.patches, will.patches, "patches"),
		)
		switch {
		case reboots != "":
			d.affect(Reboot, m.String(), reasons(reboots, inPlace))
		case inPlace != "":
			d.affect(Reconfigure, m.String(), inPlace)
		default:
			continue
		}
		if _, locked := m.node.Metadata().Annotations().Get(omnires.MachineLocked); locked {
			d.notef("%s is locked in Omni, which holds changes back.", m)
		}
	}
}

// after returns Omni as it is once the changes are made.
func (d *differ) after(changes []omnitemplate.Change) omni.Reader {
	after := &omni.Cache{}
	keep := func(res resource.Resource) {
		if res != nil {
			after.Put(res)
		}
	}
	keep(d.actual.Get(omnires.ClusterType, d.OmniName))
	for _, m := range d.members {
		keep(d.actual.Get(omnires.KernelArgsType, m.id))
	}
	for _, kind := range omnitemplate.Kinds {
		for _, res := range d.actual.InCluster(kind.Type(), d.OmniName) {
			keep(res)
		}
	}
	for _, change := range changes {
		if change.Verb == omnitemplate.Teardown {
			after.Remove(change.Resource.Metadata())
		} else {
			after.Put(change.Resource)
		}
	}
	return after
}

// machineState is what Omni asks of one machine, in a form to compare.
type machineState struct {
	kubernetes, talos, extensions, kernelArgs, patches string
}

func (d *differ) stateOf(m *member, in omni.Reader) machineState {
	var s machineState
	if cluster := omni.Get[*omnires.Cluster](in, d.OmniName); cluster != nil {
		s.kubernetes, s.talos = cluster.TypedSpec().Value.GetKubernetesVersion(), cluster.TypedSpec().Value.GetTalosVersion()
	}
	if args := omni.Get[*omnires.KernelArgs](in, m.id); args != nil {
		s.kernelArgs = strings.Join(args.TypedSpec().Value.GetArgs(), " ")
	}
	nearest := unrelated
	for _, extensions := range omni.InCluster[*omnires.ExtensionsConfiguration](in, d.OmniName) {
		if level := m.levelOf(extensions); level > nearest {
			nearest, s.extensions = level, strings.Join(slices.Sorted(slices.Values(extensions.TypedSpec().Value.GetExtensions())), " ")
		}
	}
	for _, patch := range in.InCluster(omnires.ConfigPatchType, d.OmniName) {
		if m.levelOf(patch) != unrelated {
			s.patches += d.textOf(patch)
		}
	}
	return s
}

// level is how closely a resource is aimed at a machine.
type level int

const (
	unrelated level = iota
	clusterLevel
	setLevel
	machineLevel
)

func (m *member) levelOf(res resource.Resource) level {
	switch machine, set := omnitemplate.MachineOf(res), label(res, omnires.LabelMachineSet); {
	case omni.TearingDown(res):
		return unrelated
	case machine == m.id:
		return machineLevel
	case machine == "" && set == "":
		return clusterLevel
	case machine == "" && set == label(m.node, omnires.LabelMachineSet):
		return setLevel
	default:
		return unrelated
	}
}

// textOf is specText, remembered: every member asks for the cluster's patches.
func (d *differ) textOf(res resource.Resource) string {
	if _, done := d.texts[res]; !done {
		d.texts[res] = specText(res)
	}
	return d.texts[res]
}

func differs(was, will, reason string) string {
	if was == will {
		return ""
	}
	return reason
}

func reasons(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(reason string) bool { return reason == "" }), ", ")
}
