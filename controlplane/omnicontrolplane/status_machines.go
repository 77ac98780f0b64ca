package omnicontrolplane

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// reportMachines sets the part of the status that needs no Omni.
func reportMachines(p *pass, now time.Time) {
	controlPlane, machines := p.controlPlane, p.objects.controlPlaneMachines()
	count := func(conditionType string) *int32 {
		var n int32
		for _, machine := range machines {
			if conditions.IsTrue(machine, conditionType) {
				n++
			}
		}
		return &n
	}
	status := &controlPlane.Status
	status.Selector = collections.ControlPlaneSelectorForCluster(ownership.ClusterName(controlPlane)).String()
	status.Replicas = new(int32(len(machines)))
	status.ReadyReplicas = count(clusterv1.MachineReadyCondition)
	status.AvailableReplicas = count(clusterv1.MachineAvailableCondition)
	status.UpToDateReplicas = count(clusterv1.MachineUpToDateCondition)

	aggregate(controlPlane, machines, clusterv1.MachineReadyCondition, clusterv1.MachinesReadyCondition,
		clusterv1.NotReadyReason, clusterv1.ReadyUnknownReason, clusterv1.ReadyReason)
	aggregate(controlPlane, machines, clusterv1.MachineUpToDateCondition, clusterv1.MachinesUpToDateCondition,
		clusterv1.NotUpToDateReason, clusterv1.UpToDateUnknownReason, clusterv1.UpToDateReason)
	reportScaling(p, machines, now)
	progress.Report(controlPlane, controlplanev1.WorkloadsSchedulableCondition, controlplanev1.SchedulableReason, schedulable(p))
	if controlPlane.DeletionTimestamp.IsZero() {
		reportActivity(controlPlane, clusterv1.DeletingCondition, clusterv1.DeletingReason, clusterv1.NotDeletingReason, "")
	}
}

func aggregate(controlPlane *controlplanev1.OmniControlPlane, machines []*clusterv1.Machine, source, target, falseReason, unknownReason, trueReason string) {
	if len(machines) == 0 {
		progress.Report(controlPlane, target, clusterv1.NoReplicasReason, nil)
		return
	}
	machines = collections.FromMachines(machines...).SortedByCreationTimestamp()
	condition, err := conditions.NewAggregateCondition(machines, source, conditions.TargetConditionType(target), conditions.CustomMergeStrategy{
		MergeStrategy: conditions.DefaultMergeStrategy(conditions.ComputeReasonFunc(conditions.GetDefaultComputeMergeReasonFunc(falseReason, unknownReason, trueReason))),
	})
	if err != nil {
		progress.Report(controlPlane, target, trueReason, err)
		return
	}
	conditions.Set(controlPlane, *condition)
}

func reportScaling(p *pass, machines []*clusterv1.Machine, now time.Time) {
	controlPlane := p.controlPlane
	have, want := len(machines), int(ptr.Deref(controlPlane.Spec.Replicas, 1))
	if !controlPlane.DeletionTimestamp.IsZero() {
		want = 0
	}
	describe := func(active bool, format string, args ...any) string {
		switch message := fmt.Sprintf(format, args...); {
		case !active:
			return ""
		case p.scaling.Waiting != "":
			return message + ": " + p.scaling.Waiting
		default:
			return message
		}
	}
	old := slices.DeleteFunc(slices.Clone(machines), func(machine *clusterv1.Machine) bool { return outdated(controlPlane, machine, now) == "" })
	growing := describe(have < want, "Scaling up from %d to %d replicas", have, want)
	if have == 1 && want == 1 && apiobject.IsDeleting(machines[0]) && !p.members.Ending {
		growing = describe(true, "Replacing %s", machines[0].Name)
	}
	reportActivity(controlPlane, clusterv1.ScalingUpCondition, clusterv1.ScalingUpReason, clusterv1.NotScalingUpReason, growing)
	reportActivity(controlPlane, clusterv1.ScalingDownCondition, clusterv1.ScalingDownReason, clusterv1.NotScalingDownReason,
		describe(have > want, "Scaling down from %d to %d replicas", have, want))
	reportActivity(controlPlane, clusterv1.RollingOutCondition, clusterv1.RollingOutReason, clusterv1.NotRollingOutReason,
		describe(len(old) > 0, "Replacing %s", progress.List(machineNames(old))))
	failed := p.objects.machinesWhere(needsRemediation)
	reportActivity(controlPlane, clusterv1.RemediatingCondition, clusterv1.RemediatingReason, clusterv1.NotRemediatingReason,
		describe(len(failed) > 0, "Replacing the unhealthy %s", progress.List(machineNames(failed))))
}

// reportActivity sets a condition that is true while something is going on, which the message describes.
func reportActivity(controlPlane *controlplanev1.OmniControlPlane, conditionType, activeReason, idleReason, message string) {
	condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: idleReason}
	if message != "" {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, activeReason, progress.Shorten(message)
	}
	conditions.Set(controlPlane, condition)
}

func schedulable(p *pass) error {
	if p.controlPlane.Spec.AllowSchedulingOnControlPlanes || len(p.objects.workers()) > 0 {
		return nil
	}
	for _, deployment := range p.objects.deployments {
		if deployment.DeletionTimestamp.IsZero() && ptr.Deref(deployment.Spec.Replicas, 1) > 0 {
			return nil
		}
	}
	return progress.Waitf(controlplanev1.NoWorkersReason,
		"ordinary Pods have nowhere to run; add workers, or set spec.allowSchedulingOnControlPlanes")
}
