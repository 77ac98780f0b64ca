package offline

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/topology"
)

func (m *Manifests) checkProfile(ctx context.Context, o *object, class topology.Class, cluster *clusterv1.Cluster) {
	m.reportFaults(o, class.Admit(ctx, cluster))
}
