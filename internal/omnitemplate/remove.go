package omnitemplate

import (
	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/omnebula/omnebula/internal/omni"
)

// RemoveNode returns the writes that take a machine out of the cluster, and so have it wiped. It is the
// only way that a node goes: being absent from a template never removes one.
func (o Owner) RemoveNode(id string, actual omni.Reader) []Change {
	node := omni.Get[*omnires.MachineSetNode](actual, id)
	if node == nil || !o.Owns(node) || omni.TearingDown(node) {
		return nil
	}
	var changes []Change
	if _, locked := node.Metadata().Annotations().Get(omnires.MachineLocked); locked {
		unlocked := node.DeepCopy()
		unlocked.Metadata().Annotations().Delete(omnires.MachineLocked)
		changes = append(changes, Change{Update, unlocked})
	}
	return append(changes, Change{Teardown, node.DeepCopy()})
}

// RemoveCluster returns the writes that delete the cluster. Omni takes all that is in it along.
func (o Owner) RemoveCluster(actual omni.Reader) []Change {
	cluster := omni.Get[*omnires.Cluster](actual, o.Cluster)
	switch {
	case cluster == nil:
		return o.prune(nil, actual)
	case o.Owns(cluster) && !omni.TearingDown(cluster):
		return []Change{{Teardown, cluster.DeepCopy()}}
	default:
		return nil
	}
}

// ReleaseKernelArgs returns the write that takes our kernel arguments off a machine, if it has any.
// The resource is emptied and stays, as with Omni's own sync, which never removes one.
func (o Owner) ReleaseKernelArgs(id string, actual omni.Reader) []Change {
	args := omni.Get[*omnires.KernelArgs](actual, id)
	if args == nil || !o.Owns(args) || omni.TearingDown(args) {
		return nil
	}
	emptied := omnires.NewKernelArgs(id)
	*emptied.Metadata() = args.Metadata().Copy()
	emptied.Metadata().Labels().Delete(OwnerLabel)
	emptied.Metadata().Annotations().Delete(omnires.ResourceManagedByClusterTemplates)
	return []Change{{Update, emptied}}
}

var prunedTypes = []resource.Type{
	omnires.MachineSetType, omnires.ConfigPatchType, omnires.ExtensionsConfigurationType,
	omnires.KubernetesManifestGroupType, omnires.KubernetesHealthCheckType,
}

// prune removes what is ours and no longer wanted. A machine or set that the template lacks, but which
// is still in the cluster, keeps everything that configures it.
func (o Owner) prune(desired []resource.Resource, actual omni.Reader) []Change {
	wanted := idsByType{}
	for _, res := range desired {
		wanted.add(res.Metadata().Type(), res.Metadata().ID())
	}
	inUse := o.inUse(actual)
	frozen := func(resourceType resource.Type, id string) bool {
		return inUse[resourceType].Has(id) && !wanted[resourceType].Has(id)
	}

	var changes []Change
	for _, resourceType := range prunedTypes {
		for _, res := range actual.InCluster(resourceType, o.Cluster) {
			if !o.Owns(res) || omni.TearingDown(res) || wanted[resourceType].Has(res.Metadata().ID()) ||
				frozen(omnires.MachineSetNodeType, MachineOf(res)) || frozen(omnires.MachineSetType, setOf(res)) {
				continue
			}
			changes = append(changes, Change{Teardown, res.DeepCopy()})
		}
	}
	for _, id := range sets.List(wanted[omnires.MachineSetNodeType].Difference(wanted[omnires.KernelArgsType])) {
		changes = append(changes, o.ReleaseKernelArgs(id, actual)...)
	}
	return changes
}

// inUse returns the machines that are in the cluster or not yet wiped, whoever put them there, and their sets.
func (o Owner) inUse(actual omni.Reader) idsByType {
	inUse := idsByType{}
	for _, resourceType := range []resource.Type{omnires.MachineSetNodeType, omnires.ClusterMachineType} {
		for _, res := range actual.InCluster(resourceType, o.Cluster) {
			inUse.add(omnires.MachineSetNodeType, res.Metadata().ID())
			inUse.add(omnires.MachineSetType, setOf(res))
		}
	}
	return inUse
}

func setOf(res resource.Resource) string {
	if res.Metadata().Type() == omnires.MachineSetType {
		return res.Metadata().ID()
	}
	id, _ := res.Metadata().Labels().Get(omnires.LabelMachineSet)
	return id
}

type idsByType map[resource.Type]sets.Set[string]

func (ids idsByType) add(resourceType resource.Type, id string) {
	if id == "" {
		return
	}
	if ids[resourceType] == nil {
		ids[resourceType] = sets.New[string]()
	}
	ids[resourceType].Insert(id)
}
