package lifecycle

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/omnebula/omnebula/internal/upgrade"
)

const fateOfMachines = "A machine that goes is drained first, and then destroyed or wiped. The data on its disks is lost."

// nodeGroup is an entry of the topology, or a MachineDeployment that no topology owns.
type nodeGroup struct {
	name string
	// entry is nil for the latter.
	entry *clusterv1.MachineDeploymentTopology
	// deployment is nil until Cluster API has made it from the entry.
	deployment *clusterv1.MachineDeployment
	// annotations are all that its MachineDeployment has or will get.
	annotations map[string]string
	// heldBack and inHeldSequence are what the annotations of the topology say.
	heldBack, inHeldSequence bool
}

func (s *subject) groups() []nodeGroup {
	var groups []nodeGroup
	entries := s.cluster.Spec.Topology.Workers.MachineDeployments
	for i, entry := range entries {
		group := nodeGroup{name: entry.Name, entry: &entries[i], deployment: s.generated(entry.Name), annotations: map[string]string{}}
		group.heldBack, group.inHeldSequence = upgrade.HeldBack(s.cluster, entry.Name), upgrade.InHeldSequence(s.cluster, entry.Name)
		if group.deployment != nil {
			maps.Copy(group.annotations, group.deployment.Annotations)
		}
		maps.Copy(group.annotations, entry.Metadata.Annotations)
		groups = append(groups, group)
	}
	for i, deployment := range s.deployments {
		if !metav1.HasLabel(deployment.ObjectMeta, clusterv1.ClusterTopologyOwnedLabel) && deployment.DeletionTimestamp.IsZero() {
			groups = append(groups, nodeGroup{name: deployment.Name, deployment: &s.deployments[i], annotations: deployment.Annotations})
		}
	}
	return groups
}

// generated returns the MachineDeployment of a topology's entry, or nil.
func (s *subject) generated(name string) *clusterv1.MachineDeployment {
	for i, deployment := range s.deployments {
		if metav1.HasLabel(deployment.ObjectMeta, clusterv1.ClusterTopologyOwnedLabel) && deployment.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel] == name {
			return &s.deployments[i]
		}
	}
	return nil
}

// leaving tells whether a group has been deleted, and its MachineDeployment is still there.
func (s *subject) leaving(name string) bool {
	deleted := slices.ContainsFunc(s.deployments, func(deployment clusterv1.MachineDeployment) bool {
		return deployment.Name == name && !deployment.DeletionTimestamp.IsZero()
	})
	return (deleted || s.generated(name) != nil) && !slices.Contains(s.groupNames(), name)
}

func (s *subject) groupNames() []string {
	var names []string
	for _, group := range s.groups() {
		names = append(names, group.name)
	}
	slices.Sort(names)
	return names
}

// group finds a node group. If there is none, the error names the others, after those in alsoValid.
func (s *subject) group(field, name string, alsoValid ...string) (nodeGroup, error) {
	for _, group := range s.groups() {
		if group.name == name {
			return group, nil
		}
	}
	missing := notFound("cluster %s has no node group %s", s.ref(), quote(name))
	missing.Field = field
	return nodeGroup{}, missing.listing(slices.Concat(alsoValid, s.groupNames()))
}

// entryOf returns a group's entry in a copy of its cluster.
func entryOf(cluster *clusterv1.Cluster, group nodeGroup) *clusterv1.MachineDeploymentTopology {
	entries := cluster.Spec.Topology.Workers.MachineDeployments
	return &entries[slices.IndexFunc(entries, func(entry clusterv1.MachineDeploymentTopology) bool { return entry.Name == group.name })]
}

// size is the number of machines that the group should have.
func (g nodeGroup) size() int32 {
	switch {
	case g.entry != nil && g.entry.Replicas != nil:
		return *g.entry.Replicas
	case g.deployment != nil:
		return ptr.Deref(g.deployment.Spec.Replicas, 1)
	}
	return 0
}

func (g nodeGroup) rollingOut() bool {
	return g.deployment != nil && conditions.IsTrue(g.deployment, clusterv1.RollingOutCondition)
}

func (g nodeGroup) autoscaled() bool {
	return g.annotations[clusterv1.AutoscalerMinSizeAnnotation] != "" || g.annotations[clusterv1.AutoscalerMaxSizeAnnotation] != ""
}

// version is "" for a group that follows the cluster in place, or is not made yet.
func (g nodeGroup) version() string {
	if g.deployment == nil {
		return ""
	}
	return g.deployment.Spec.Template.Spec.Version
}

func (g nodeGroup) behind(version string) bool { return g.version() != "" && g.version() != version }

// held tells whether the group stays at its version when the cluster's changes.
func (g nodeGroup) held() bool {
	if g.entry == nil {
		return g.version() != ""
	}
	return g.heldBack
}

func (s *subject) warnIfLastWorkers(c *change, leaving nodeGroup) {
	others := slices.ContainsFunc(s.groups(), func(group nodeGroup) bool {
		return group.name != leaving.name && (group.size() > 0 || group.autoscaled())
	})
	if !others && leaving.size() > 0 && (s.controlPlane == nil || !s.controlPlane.Spec.AllowSchedulingOnControlPlanes) {
		c.warn("These are the cluster's last workers. Its workloads will have nowhere to run.")
	}
}
