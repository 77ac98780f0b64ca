package remediation

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

const (
	defaultTimeoutSeconds = 900
	// afterPause is how long the health check has to look again, since it too was paused.
	afterPause = time.Minute
)

type action string

const (
	awaitVerdict  action = "awaitVerdict"
	awaitResume   action = "awaitResume"
	awaitRecovery action = "awaitRecovery"
	cycle         action = "cycle"
	replace       action = "replace"
)

type plan struct {
	action action
	// until ends a wait, or the tries at a power cycle that cannot be made.
	until time.Time
}

func decide(request *infrav1.OpenCHAMIRemediation, machine *clusterv1.Machine, now time.Time) plan {
	spec, timeout, due := request.Spec, timeoutOf(request), dueOf(request)
	settled := request.Status.ResumedAt.Add(min(afterPause, timeout))
	switch {
	case !unhealthy(machine):
		return plan{action: awaitVerdict}
	case now.Before(settled):
		return plan{awaitResume, settled}
	case conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) || !onOpenCHAMI(machine):
		return plan{action: replace}
	case len(spec.CycledAt) > 0 && now.Before(due):
		return plan{awaitRecovery, due}
	case len(spec.CycledAt) >= int(cmp.Or(spec.PowerCycles, 1)):
		return plan{action: replace}
	case settled.After(due):
		return plan{cycle, settled.Add(timeout)}
	default:
		return plan{cycle, due.Add(timeout)}
	}
}

func timeoutOf(request *infrav1.OpenCHAMIRemediation) time.Duration {
	return time.Duration(cmp.Or(request.Spec.TimeoutSeconds, defaultTimeoutSeconds)) * time.Second
}

// dueOf is when the next step falls due.
func dueOf(request *infrav1.OpenCHAMIRemediation) time.Time {
	if count := len(request.Spec.CycledAt); count > 0 {
		return request.Spec.CycledAt[count-1].Add(timeoutOf(request))
	}
	return request.CreationTimestamp.Time
}

// unhealthy goes by the Node after a move, which drops the health check's verdict: core does not write
// it again while a remediation exists.
func unhealthy(machine *clusterv1.Machine) bool {
	if conditions.Has(machine, clusterv1.MachineHealthCheckSucceededCondition) {
		return conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition)
	}
	node := conditions.Get(machine, clusterv1.MachineNodeHealthyCondition)
	return node != nil && (node.Status == metav1.ConditionFalse || node.Reason == clusterv1.MachineNodeHealthUnknownReason)
}

func onOpenCHAMI(machine *clusterv1.Machine) bool {
	return machine.Spec.InfrastructureRef.GroupKind() == infrav1.GroupVersion.WithKind("OpenCHAMIMachine").GroupKind()
}
