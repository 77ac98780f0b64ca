package remediation

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/progress"
)

const blockedRetry = 15 * time.Second

// cycle stores the attempt before it is made. A crash in between costs the node a restart, and never gives it two.
func (r *reconciler) cycle(ctx context.Context, request *infrav1.OpenCHAMIRemediation, s subject, giveUp time.Time) error {
	var stored *infrav1.OpenCHAMIRemediation
	var refused error
	err := r.powerCycle(ctx, s.infrastructure, func() error {
		stored, refused = r.storeAttempt(ctx, request)
		return refused
	})
	switch {
	case refused != nil:
		return refused
	case stored != nil && progress.AsWait(err) == nil:
		if err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Counting a power cycle that may have been made")
		}
		return recovering(stored, dueOf(stored))
	case stored != nil:
		if _, err := r.storeCycles(ctx, stored, request.Spec.CycledAt); err != nil {
			return err
		}
	}
	if !time.Now().Before(giveUp) {
		return r.replace(ctx, s.machine)
	}
	return progress.Waitf(infrav1.PowerCycleBlockedReason, "the node cannot be restarted: %v; unless it recovers, the Machine is replaced at %s",
		err, giveUp.UTC().Format(time.RFC3339)).RetryAfter(max(min(blockedRetry, time.Until(giveUp)), time.Second))
}

// storeAttempt looks once more, since the claim check may have been slow.
func (r *reconciler) storeAttempt(ctx context.Context, request *infrav1.OpenCHAMIRemediation) (*infrav1.OpenCHAMIRemediation, error) {
	r.turns.Lock()
	defer r.turns.Unlock()
	s, err := r.subjectOf(ctx, request)
	if err != nil {
		return nil, err
	}
	current := &infrav1.OpenCHAMIRemediation{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(request), current); err != nil {
		return nil, err
	}
	if s.cluster == nil || s.whyNotTouch() != nil || !unhealthy(s.machine) ||
		current.UID != request.UID || current.Generation != request.Generation || annotations.HasPaused(current) {
		return nil, progress.Waitf(infrav1.PowerCycleBlockedReason, "the Machine or its Cluster changed just before the restart").RetryAfter(time.Second)
	}
	if err := r.awaitTurn(ctx, s.machine); err != nil {
		return nil, err
	}
	return r.storeCycles(ctx, current, append(slices.Clone(current.Spec.CycledAt), metav1.Now()))
}

func (r *reconciler) storeCycles(ctx context.Context, request *infrav1.OpenCHAMIRemediation, times []metav1.Time) (*infrav1.OpenCHAMIRemediation, error) {
	stored := request.DeepCopy()
	stored.Spec.CycledAt = times
	if err := r.client.Patch(ctx, stored, apiobject.LockedTo(request)); err != nil {
		return nil, fmt.Errorf("storing the power cycle: %w", err)
	}
	return stored, nil
}

// replace asks the Machine's owner as a MachineHealthCheck without a template would, so that its limits and
// etcd's quorum count. A node that stays dead cannot be wiped, and would hold up its successor for ever.
func (r *reconciler) replace(ctx context.Context, machine *clusterv1.Machine) error {
	if metav1.GetControllerOf(machine) == nil {
		return progress.Waitf(infrav1.ReplacingReason, "nothing is left to try, and the Machine has no owner to replace it; delete it")
	}
	if !conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) {
		annotated := machine.DeepCopy()
		if onOpenCHAMI(machine) && !metav1.HasAnnotation(machine.ObjectMeta, infrav1.AbandonWipeAnnotation) {
			metav1.SetMetaDataAnnotation(&annotated.ObjectMeta, infrav1.AbandonWipeAnnotation, "true")
			if err := r.client.Patch(ctx, annotated, apiobject.LockedTo(machine)); err != nil {
				return fmt.Errorf("annotating Machine %s: %w", machine.Name, err)
			}
		}
		asked := annotated.DeepCopy()
		if !conditions.Has(asked, clusterv1.MachineHealthCheckSucceededCondition) {
			conditions.Set(asked, metav1.Condition{
				Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineHealthCheckUnhealthyNodeReason,
			})
		}
		conditions.Set(asked, metav1.Condition{
			Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse,
			Reason: clusterv1.MachineOwnerRemediatedWaitingForRemediationReason, Message: "Waiting for remediation",
		})
		if err := r.client.Status().Patch(ctx, asked, apiobject.LockedTo(annotated)); err != nil {
			return fmt.Errorf("asking for Machine %s to be replaced: %w", machine.Name, err)
		}
	}
	return progress.Waitf(infrav1.ReplacingReason, "the Machine is left to its owner to replace; its OwnerRemediated condition says more")
}

func recovering(request *infrav1.OpenCHAMIRemediation, until time.Time) error {
	return waitUntil(until, infrav1.PowerCycledReason, fmt.Sprintf("power cycle %d was asked for, and the node may recover", len(request.Spec.CycledAt)))
}

func waitUntil(until time.Time, reason, what string) error {
	return progress.Waitf(reason, "%s until %s", what, until.UTC().Format(time.RFC3339)).RetryAfter(max(time.Until(until), time.Second))
}
