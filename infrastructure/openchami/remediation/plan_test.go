package remediation

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

func TestDecide(t *testing.T) {
	start := time.Date(2027, time.March, 9, 9, 0, 0, 0, time.UTC)
	minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
	type conditions = []metav1.Condition
	failed := metav1.Condition{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse}
	passed := metav1.Condition{Type: failed.Type, Status: metav1.ConditionTrue}
	handedOver := metav1.Condition{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse}
	silent := metav1.Condition{Type: clusterv1.MachineNodeHealthyCondition, Status: metav1.ConditionUnknown, Reason: clusterv1.MachineNodeHealthUnknownReason}
	unseen := metav1.Condition{Type: silent.Type, Status: metav1.ConditionUnknown, Reason: clusterv1.MachineNodeConnectionDownReason}
	for why, test := range map[string]struct {
		conditions   conditions
		cycles       int32
		cycled       []int
		resumed, now int
		vm           bool
		want         plan
	}{
		"an unhealthy node is restarted":      {conditions: conditions{failed}, want: plan{cycle, minute(15)}},
		"a healthy one is not":                {conditions: conditions{passed, silent}, want: plan{action: awaitVerdict}},
		"nor one that just moved":             {want: plan{action: awaitVerdict}},
		"nor one that could not be seen":      {conditions: conditions{unseen}, want: plan{action: awaitVerdict}},
		"after a move, the Node tells":        {conditions: conditions{silent}, cycled: []int{0}, now: 15, want: plan{action: replace}},
		"it has time to recover":              {conditions: conditions{failed}, cycled: []int{1}, now: 15, want: plan{awaitRecovery, minute(16)}},
		"then it is restarted again":          {conditions: conditions{failed}, cycles: 2, cycled: []int{1}, now: 16, want: plan{cycle, minute(31)}},
		"or replaced":                         {conditions: conditions{failed}, cycled: []int{1}, now: 16, want: plan{action: replace}},
		"a verdict from before a pause waits": {conditions: conditions{failed}, cycled: []int{0}, resumed: 60, now: 60, want: plan{awaitResume, minute(61)}},
		"a pause uses up no tries":            {conditions: conditions{failed}, resumed: 60, now: 61, want: plan{cycle, minute(76)}},
		"its owner's Machine is not touched":  {conditions: conditions{failed, handedOver}, want: plan{action: replace}},
		"a VM has no power to cycle":          {conditions: conditions{failed}, vm: true, want: plan{action: replace}},
	} {
		request, machine := &infrav1.OpenCHAMIRemediation{}, &clusterv1.Machine{}
		request.CreationTimestamp.Time, request.Spec.PowerCycles = start, test.cycles
		for _, at := range test.cycled {
			request.Spec.CycledAt = append(request.Spec.CycledAt, metav1.NewTime(minute(at)))
		}
		if test.resumed != 0 {
			request.Status.ResumedAt.Time = minute(test.resumed)
		}
		machine.Status.Conditions = test.conditions
		machine.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "OpenCHAMIMachine"}
		if test.vm {
			machine.Spec.InfrastructureRef.Kind = "OpenNebulaMachine"
		}
		NewWithT(t).Expect(decide(request, machine, minute(test.now))).To(Equal(test.want), why)
	}
}
