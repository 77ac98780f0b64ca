package omnicontrolplane

import (
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// withHostSettings lays each registered host's own settings over its OmniConfig's, so that they are checked
// and rendered like any others. It changes the list's items, and not what they share with the cache.
func withHostSettings(configs []bootstrapv1.OmniConfig) []bootstrapv1.OmniConfig {
	for i := range configs {
		configs[i].Spec = configs[i].Spec.WithHost(configs[i].Status.Machine.Host)
	}
	return configs
}

// isMemberFor reports whether a host is in the cluster, or not yet wiped, and is not another Machine's.
func isMemberFor(machine *clusterv1.Machine, id string, remote omni.Reader, owner omnitemplate.Owner) bool {
	node, installed := omni.Get[*omnires.MachineSetNode](remote, id), omni.Get[*omnires.ClusterMachine](remote, id)
	return inCluster(remote, owner, id) && otherHolder(machine.Name, node, installed, owner) == ""
}
