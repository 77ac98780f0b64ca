package teardown

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Assessment is what deleting a cluster would do, for a caller that deletes it without this package.
type Assessment struct {
	// Refusal says why the cluster may not be deleted, or why its deletion would never end.
	Refusal error
	// NeedsSeed means that the cluster manages itself, so that only a Deletion can delete it.
	NeedsSeed bool
	// Orphans means that its machines run on.
	Orphans bool
	// Instances are the ServiceInstances that run on it, as namespace/name.
	Instances []string
	Effects   []string
}

// Assess only reads.
func Assess(ctx context.Context, c client.Client, cluster *clusterv1.Cluster) (Assessment, error) {
	s, err := (&manager{Client: c}).examine(ctx, cluster)
	if err != nil {
		return Assessment{}, err
	}
	return Assessment{Refusal: s.refusal(), NeedsSeed: s.needsSeed(), Orphans: s.orphans(), Instances: s.instances, Effects: s.effects()}, nil
}
