package omni

import (
	"cmp"
	"fmt"

	"github.com/blang/semver/v4"
	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
)

// viewpoint is who looks at the hosts.
type viewpoint struct {
	// mark is the OmniMachine's, and machine names its Machine.
	mark, machine string
	// owner is the control plane; it is the zero value if that is gone.
	owner        omnitemplate.Owner
	talosVersion string
}

func viewpointOf(m *infrav1.OmniMachine, above owners) viewpoint {
	v := viewpoint{mark: markOf(m), machine: ownership.OwnerName(m, "Machine")}
	if controlPlane := above.controlPlane; controlPlane != nil {
		v.owner = omnitemplate.OwnerOf(controlPlane)
		v.talosVersion = controlPlane.Spec.Talos.Tag()
	}
	return v
}

// see gathers what Omni says of one host.
func (v viewpoint) see(remote omni.Reader, id string) host {
	h := host{id: id}
	if status := omni.Get[*omnires.MachineStatus](remote, id); status != nil {
		spec := status.TypedSpec().Value
		h.registered, h.connected, h.unfit = true, spec.GetConnected(), whyUnfit(status, v.talosVersion)
		h.hostname, h.addresses = spec.GetNetwork().GetHostname(), spec.GetNetwork().GetAddresses()
	}
	if labels := omni.Get[*omnires.MachineLabels](remote, id); labels != nil && markOn(labels) != "" {
		h.mark = markOn(labels)
		if h.mine = h.mark == v.mark; !h.mine {
			name, _ := labels.Metadata().Annotations().Get(omnitemplate.ReservedForAnnotation)
			h.reservedFor = cmp.Or(name, h.mark)
		}
	}
	if node := omni.Get[*omnires.MachineSetNode](remote, id); node != nil {
		h.cluster = omni.ClusterOf(node)
		h.member = v.owner.Owns(node) && machineOn(node) == v.machine
	} else if installed := omni.Get[*omnires.ClusterMachine](remote, id); installed != nil {
		h.cluster = omni.ClusterOf(installed)
		h.leavingOurs = h.cluster == v.owner.Cluster
	}
	return h
}

// whyUnfit foresees Omni's refusals, so that no machine waits on a host that can never join.
func whyUnfit(status *omnires.MachineStatus, clusterVersion string) string {
	has, hasErr := semver.ParseTolerant(status.TypedSpec().Value.GetTalosVersion())
	wants, wantsErr := semver.ParseTolerant(clusterVersion)
	known := hasErr == nil && wantsErr == nil
	switch {
	case !hasLabel(status, omnires.MachineStatusLabelReadyToUse):
		return "is not ready to use"
	case hasLabel(status, omnires.LabelNoManualAllocation):
		return "was provisioned by Omni for a machine class"
	case known && has.Minor > wants.Minor:
		return fmt.Sprintf("runs Talos %s (newer than the cluster's)", has)
	case known && has.Minor != wants.Minor && !hasLabel(status, omnires.MachineStatusLabelInstalled):
		return fmt.Sprintf("runs Talos %s uninstalled (boot the cluster's minor version)", has)
	default:
		return ""
	}
}

func hasLabel(res resource.Resource, key string) bool {
	_, found := res.Metadata().Labels().Get(key)
	return found
}

func machineOn(node *omnires.MachineSetNode) string {
	name, _ := node.Metadata().Annotations().Get(omnitemplate.MachineAnnotation)
	return name
}
