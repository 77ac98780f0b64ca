package adopt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// tokenLifetime is enough to list the Nodes once. Omni cannot revoke a token.
const tokenLifetime = 5 * time.Minute

// Look reads from the back ends what an adoption of the cluster needs.
func Look(ctx context.Context, cluster string, options Options) (Found, error) {
	found := Found{Cluster: cluster}
	client, err := omni.Dial(options.Omni)
	if err != nil {
		return found, err
	}
	defer client.Close()
	if found.Omni, err = ReadCluster(ctx, client.State, cluster); err != nil {
		return found, err
	}
	if needsNodes(found) {
		if found.ProviderIDs, err = readProviderIDs(ctx, &omni.Session{Client: client, CA: options.Omni.CA}, cluster); err != nil {
			return found, fmt.Errorf("reading the providerIDs of the cluster's Nodes: %w", err)
		}
	}
	if options.OpenNebula.Endpoint != "" {
		if found.VMs, err = one.ListVMDetails(ctx, options.OpenNebula); err != nil {
			return found, fmt.Errorf("listing OpenNebula's VMs: %w", err)
		}
	}
	return found, nil
}

// ReadCluster returns the cluster's resources.
func ReadCluster(ctx context.Context, remote state.State, cluster string) (*omni.Cache, error) {
	cache := &omni.Cache{}
	for _, kind := range slices.Concat(omnitemplate.Kinds, []resource.Kind{omni.KindOf[*omnires.ClusterUUID](), omni.KindOf[*omnires.ClusterMachineIdentity]()}) {
		var options []state.ListOption
		if !slices.Contains([]resource.Type{omnires.ClusterType, omnires.ClusterUUIDType, omnires.KernelArgsType}, kind.Type()) {
			options = append(options, state.WithLabelQuery(resource.LabelEqual(omnires.LabelCluster, cluster)))
		}
		list, err := remote.List(ctx, kind, options...)
		if err != nil {
			return nil, fmt.Errorf("reading %s from Omni: %s", kind.Type(), omni.Words(err))
		}
		for _, res := range list.Items {
			cache.Put(res)
		}
	}
	return cache, nil
}

// needsNodes is false if Omnebula's patches give every providerID away, as then the cluster's API may be down.
func needsNodes(found Found) bool {
	return slices.ContainsFunc(omni.InCluster[*omnires.MachineSetNode](found.Omni, found.Cluster), func(node *omnires.MachineSetNode) bool {
		return omnitemplate.BuiltinsOfMachine(found.Omni, node.Metadata().ID(), "").ProviderID == ""
	})
}

func readProviderIDs(ctx context.Context, session *omni.Session, cluster string) (map[string]string, error) {
	kubeconfig, err := session.IssueKubeconfig(ctx, omni.KubeconfigRequest{
		Cluster: cluster, User: "omnebula-adopt", Groups: []string{"system:masters"}, Lifetime: tokenLifetime,
	})
	if err != nil {
		return nil, err
	}
	nodes, err := kubeconfig.Nodes()
	if err != nil {
		return nil, err
	}
	list, err := nodes.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, node := range list.Items {
		ids[node.Name] = node.Spec.ProviderID
	}
	return ids, nil
}
