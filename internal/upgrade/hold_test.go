package upgrade_test

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/upgrade"
)

func TestADeferralHoldsOneGroupAndASequenceAllTheRest(t *testing.T) {
	with := func(annotation string) clusterv1.ObjectMeta {
		return clusterv1.ObjectMeta{Annotations: map[string]string{annotation: ""}}
	}
	cluster := &clusterv1.Cluster{}
	cluster.Spec.Topology.Workers.MachineDeployments = []clusterv1.MachineDeploymentTopology{
		{Name: "deferred", Metadata: with(clusterv1.ClusterTopologyDeferUpgradeAnnotation)},
		{Name: "free"},
		{Name: "holding", Metadata: with(clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation)},
		{Name: "behind"},
	}
	for group, want := range map[string][2]bool{"deferred": {true, false}, "free": {}, "holding": {true, true}, "behind": {true, true}, "absent": {}} {
		NewWithT(t).Expect([2]bool{upgrade.HeldBack(cluster, group), upgrade.InHeldSequence(cluster, group)}).To(Equal(want), group)
	}
}
