package upgrade

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// HeldBack reports whether an annotation keeps a topology's node group at its version while the cluster is upgraded.
func HeldBack(cluster *clusterv1.Cluster, group string) bool {
	groups := groupsUpTo(cluster, group)
	return anyHas(groups[max(len(groups)-1, 0):], clusterv1.ClusterTopologyDeferUpgradeAnnotation) || InHeldSequence(cluster, group)
}

// InHeldSequence reports whether the group, or one before it, has the annotation that holds all the rest back.
func InHeldSequence(cluster *clusterv1.Cluster, group string) bool {
	return anyHas(groupsUpTo(cluster, group), clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation)
}

// groupsUpTo ends with the named group, and is empty if the topology lacks it.
func groupsUpTo(cluster *clusterv1.Cluster, name string) []clusterv1.MachineDeploymentTopology {
	groups := cluster.Spec.Topology.Workers.MachineDeployments
	return groups[:1+slices.IndexFunc(groups, func(g clusterv1.MachineDeploymentTopology) bool { return g.Name == name })]
}

func anyHas(groups []clusterv1.MachineDeploymentTopology, annotation string) bool {
	return slices.ContainsFunc(groups, func(g clusterv1.MachineDeploymentTopology) bool {
		_, has := g.Metadata.Annotations[annotation]
		return has
	})
}
