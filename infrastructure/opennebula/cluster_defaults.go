package opennebula

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/progress"
)

// clusterNetworkDefaults returns a machine's settings with what its cluster's networks add to them.
func clusterNetworkDefaults(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster, settings infrav1.OpenNebulaMachineSettings) (infrav1.OpenNebulaMachineSettings, error) {
	key, ours := openNebulaClusterOf(cluster)
	if !ours {
		return settings, nil
	}
	infra := &infrav1.OpenNebulaCluster{}
	if err := reader.Get(ctx, key, infra); client.IgnoreNotFound(err) != nil {
		return settings, fmt.Errorf("reading OpenNebulaCluster %s: %w", key.Name, err)
	} else if err != nil || apiobject.IsDeleting(infra) {
		return settings, progress.Waitf(clusterv1.WaitingForClusterInfrastructureReadyReason, "OpenNebulaCluster %s is missing or being deleted", key.Name)
	}
	var err error
	settings.Networks, err = withClusterNetworks(infra, settings.Networks)
	return settings, err
}

// withClusterNetworks gives a machine without NICs one, and each NIC on a network of the cluster the gateway and
// name servers that it does not set itself.
func withClusterNetworks(infra *infrav1.OpenNebulaCluster, own []infrav1.OpenNebulaNetworkInterface) ([]infrav1.OpenNebulaNetworkInterface, error) {
	networks := infra.Spec.Networks.DeepCopy()
	if routes(infra.Spec) && !annotations.IsExternallyManaged(infra) {
		_, router, _ := strings.Cut(infra.Annotations[infrav1.FloatingIPsAnnotation], ",")
		if router == "" {
			return nil, progress.Waitf(clusterv1.WaitingForClusterInfrastructureReadyReason, "the router of OpenNebulaCluster %s has no address yet", infra.Name)
		}
		networks.Private.Gateway = cmp.Or(networks.Private.Gateway, router)
		if networks.Private.DNS == nil && servesDNS(infra.Spec) {
			networks.Private.DNS = []string{router}
		}
	}
	nics := slices.Clone(own)
	if network := networks.OfMachines(); len(nics) == 0 && network != nil {
		nics = []infrav1.OpenNebulaNetworkInterface{{OpenNebulaReference: network.OpenNebulaReference}}
	}
	for _, network := range inNICOrder(*networks) {
		for i := range nics {
			if nic := &nics[i]; equality.Semantic.DeepEqual(nic.OpenNebulaReference, network.OpenNebulaReference) {
				nic.Gateway = cmp.Or(nic.Gateway, network.Gateway)
				if nic.DNS == nil {
					nic.DNS = network.DNS
				}
			}
		}
	}
	return nics, nil
}
