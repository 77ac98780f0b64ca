package offline

import (
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/profile"
)

// checkProfile reports what the admission policy would refuse of a Cluster whose class was built from a profile.
func (m *Manifests) checkProfile(o *object, class *clusterv1.ClusterClass, cluster *clusterv1.Cluster) {
	family, err := profile.FromClass(class)
	switch {
	case errors.Is(err, profile.ErrNoProfile):
	case err != nil:
		m.errorf(o, "spec.topology.classRef", "%v", err)
	default:
		for _, refusal := range family.CheckTopology(cluster.Spec.Topology) {
			m.errorf(o, refusal.Field, "%s: %v", refusal.Field, refusal)
		}
	}
}
