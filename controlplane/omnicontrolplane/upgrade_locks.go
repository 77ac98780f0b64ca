package omnicontrolplane

import (
	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/upgrade"
)

func hasVersionLock(node *omnires.MachineSetNode) bool {
	if node == nil {
		return false
	}
	_, found := node.Metadata().Annotations().Get(omnitemplate.VersionLockAnnotation)
	return found
}

// lockChanges locks the workers that must stay at another version than the cluster's, and frees those that
// we locked and that need not. A lock made by hand is neither marked nor lifted.
func lockChanges(p *pass, remote omni.Reader, cluster upgrade.Cluster) []omnitemplate.Change {
	var changes []omnitemplate.Change
	for _, m := range p.members.Machines {
		machine, node := p.objects.machines[m.Name], omni.Get[*omnires.MachineSetNode](remote, m.ID)
		if machine == nil || node == nil || !m.InSet || m.ControlPlane || m.Drained || !p.owner.Owns(node) {
			continue
		}
		config, ours := p.objects.configOf(machine), hasVersionLock(node)
		_, locked := node.Metadata().Annotations().Get(omnires.MachineLocked)
		configured := config != nil && config.Spec.Locked
		byHand := locked && !ours && !configured

		changed := node.DeepCopy()
		switch annotations, needed := changed.Metadata().Annotations(), cluster.NeedsLock(pinOf(p, m.Name, ours), p.versions); {
		case needed && !byHand:
			annotations.Set(omnires.MachineLocked, "")
			annotations.Set(omnitemplate.VersionLockAnnotation, "v1")
		case !needed && ours && !m.Paused:
			annotations.Delete(omnitemplate.VersionLockAnnotation)
			if !configured {
				annotations.Delete(omnires.MachineLocked)
			}
		}
		if !resource.Equal(changed, node) {
			changes = append(changes, omnitemplate.Change{Verb: omnitemplate.Update, Resource: changed})
		}
	}
	return changes
}
