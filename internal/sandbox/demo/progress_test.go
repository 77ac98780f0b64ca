package demo

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestTheDemoEndsOnlyWithItsWholeCluster(t *testing.T) {
	available := []metav1.Condition{{Type: clusterv1.AvailableCondition, Status: metav1.ConditionTrue}}
	good := clusterv1.Machine{Status: clusterv1.MachineStatus{Conditions: available}}
	leaving := *good.DeepCopy()
	leaving.DeletionTimestamp = new(metav1.Now())
	four := slices.Repeat([]clusterv1.Machine{good}, 4)

	for reason, c := range map[string]struct {
		cluster []metav1.Condition
		more    []clusterv1.Machine
		done    bool
	}{
		"all is there":                      {available, []clusterv1.Machine{good}, true},
		"the Cluster is not available":      {nil, []clusterv1.Machine{good}, false},
		"a member has yet to be made":       {available, nil, false},
		"a Machine is not available":        {available, []clusterv1.Machine{{}}, false},
		"a Machine is leaving":              {available, []clusterv1.Machine{leaving}, false},
		"a second run is scaling back down": {available, []clusterv1.Machine{good, good}, false},
	} {
		cluster := &clusterv1.Cluster{Status: clusterv1.ClusterStatus{Conditions: c.cluster}}
		NewWithT(t).Expect(measure(cluster, slices.Concat(four, c.more)).done()).To(Equal(c.done), reason)
	}
}
