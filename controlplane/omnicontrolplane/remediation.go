package omnicontrolplane

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// needsRemediation reports whether a MachineHealthCheck has left a Machine to us. Workers are their MachineSet's.
func needsRemediation(machine *clusterv1.Machine) bool {
	return util.IsControlPlaneMachine(machine) && collections.IsUnhealthyAndOwnerRemediated(machine)
}

// explainRemediation answers a MachineHealthCheck on the Machine, and withdraws the answer from one that recovered.
func explainRemediation(p *pass, machine *clusterv1.Machine) {
	if !needsRemediation(machine) {
		if conditions.IsTrue(machine, clusterv1.MachineHealthCheckSucceededCondition) {
			conditions.Delete(machine, clusterv1.MachineOwnerRemediatedCondition)
		}
		return
	}
	answer := metav1.Condition{
		Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse,
		Reason: controlplanev1.RemediationUnderWayReason, Message: "The control plane is replacing the Machine",
	}
	if p.scaling.Waiting != "" && machine.DeletionTimestamp.IsZero() {
		answer.Reason, answer.Message = controlplanev1.RemediationDeferredReason, p.scaling.Waiting
	}
	conditions.Set(machine, answer)
}
