package offline

import (
	"context"
	"fmt"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// Lister is all that a diff may do with Omni.
type Lister interface {
	List(context.Context, resource.Kind, ...state.ListOption) (resource.List, error)
}

// snapshot is what Omni holds of one cluster.
type snapshot struct {
	*omni.Cache
	// inUse are the machines that are in a set of any cluster.
	inUse []string
}

func readSnapshot(ctx context.Context, remote Lister, cluster string) (snapshot, error) {
	s := snapshot{Cache: &omni.Cache{}}
	kinds := append(slices.Clone(omnitemplate.Kinds),
		omni.KindOf[*omnires.ClusterMachine](), omni.KindOf[*omnires.MachineStatus](),
		omni.KindOf[*omnires.KubernetesUpgradeStatus](), omni.KindOf[*omnires.TalosUpgradeStatus]())
	for _, kind := range kinds {
		var options []state.ListOption
		if !unlabelled[kind.Type()] {
			options = append(options, state.WithLabelQuery(resource.LabelEqual(omnires.LabelCluster, cluster)))
		}
		list, err := remote.List(ctx, kind, options...)
		if err != nil {
			return s, fmt.Errorf("reading Omni: %s", omni.Words(err))
		}
		for _, res := range list.Items {
			s.Put(res)
			if kind.Type() == omnires.MachineSetNodeType {
				s.inUse = append(s.inUse, res.Metadata().ID())
			}
		}
	}
	return s, nil
}

// unlabelled are the kinds that matter also where they lack the cluster's label.
var unlabelled = map[resource.Type]bool{
	omnires.ClusterType: true, omnires.MachineSetNodeType: true, omnires.KernelArgsType: true,
	omnires.KubernetesUpgradeStatusType: true, omnires.TalosUpgradeStatusType: true,
}

func label(res resource.Resource, name string) string {
	value, _ := res.Metadata().Labels().Get(name)
	return value
}

func annotation(res resource.Resource, name string) string {
	value, _ := res.Metadata().Annotations().Get(name)
	return value
}
