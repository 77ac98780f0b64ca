package omnicontrolplane

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestTheOnlyMachineGetsASuccessorOnceCoreWillNotDrainIt(t *testing.T) {
	deleted := func(status *clusterv1.MachineDeletionStatus) *clusterv1.Machine {
		return &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}, Status: clusterv1.MachineStatus{Deletion: status}}
	}
	for name, c := range map[string]struct {
		machines []*clusterv1.Machine
		waits    bool
	}{
		"there is none":             {},
		"it is not being deleted":   {machines: []*clusterv1.Machine{{}}},
		"it is one of two":          {machines: []*clusterv1.Machine{deleted(nil), {}}},
		"core has not looked at it": {machines: []*clusterv1.Machine{deleted(nil)}, waits: true},
		"core may still drain it":   {machines: []*clusterv1.Machine{deleted(&clusterv1.MachineDeletionStatus{WaitForPreDrainHookStartTime: metav1.Now()})}, waits: true},
		"core waits for our hook":   {machines: []*clusterv1.Machine{deleted(&clusterv1.MachineDeletionStatus{WaitForPreTerminateHookStartTime: metav1.Now()})}},
	} {
		t.Run(name, func(t *testing.T) {
			waits := whyNoSuccessorYet(c.machines) != ""
			NewWithT(t).Expect(waits).To(Equal(c.waits))
		})
	}
}
