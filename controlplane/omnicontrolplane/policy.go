package omnicontrolplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// keepPolicy does the part of suspend and deletePolicy that needs no Omni.
func (r *reconciler) keepPolicy(ctx context.Context, p *pass, orphaning bool) error {
	var refusal error
	if p.controlPlane.Spec.DeletePolicy.Orphan {
		refusal = r.refuseForeign(ctx, p)
	}
	progress.Report(p.controlPlane, controlplanev1.DeletePolicyAcceptedCondition, controlplanev1.DeletePolicyAcceptedReason, refusal)
	reportSuspension(p)
	if orphaning {
		return progress.IgnoreWait(refusal)
	}
	return errors.Join(progress.IgnoreWait(refusal), r.keepDrainHooks(ctx, p))
}

// keepDrainHooks has core ask before it drains. With orphan, a Machine that is deleted is then known to be
// leaving by itself, and not with its namespace.
func (r *reconciler) keepDrainHooks(ctx context.Context, p *pass) error {
	policy := p.controlPlane.Spec.Policy
	var failures error
	for _, machine := range p.objects.machines {
		value := ""
		if policy.Suspend || (policy.DeletePolicy.Orphan && !apiobject.IsDeleting(machine)) {
			value = controlplanev1.OmniControlPlaneKind
		}
		if !isPaused(machine) {
			failures = errors.Join(failures, r.annotate(ctx, machine, controlplanev1.DrainHook, value))
		}
	}
	return failures
}

// annotate sets an annotation on an object from the cache, or removes it if the value is empty.
func (r *reconciler) annotate(ctx context.Context, obj client.Object, key, value string) error {
	if current, found := obj.GetAnnotations()[key]; current == value && found == (value != "") {
		return nil
	}
	text := "null"
	if value != "" {
		text = fmt.Sprintf("%q", value)
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, key, text))
	if err := r.client.Patch(ctx, obj.DeepCopyObject().(client.Object), patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating the annotation %s of %s: %w", key, obj.GetName(), err)
	}
	return nil
}

// suspension returns the hold that spec.suspend puts on the cluster, or nil.
func suspension(p *pass) *progress.Wait {
	if !p.controlPlane.Spec.Suspend {
		return nil
	}
	return progress.Waitf(controlplanev1.SuspendedReason, "waiting for spec.suspend to be unset on OmniControlPlane %s", p.controlPlane.Name)
}

func reportSuspension(p *pass) {
	condition := metav1.Condition{Type: controlplanev1.SuspendedCondition, Status: metav1.ConditionFalse, Reason: controlplanev1.NotSuspendedReason}
	if p.controlPlane.Spec.Suspend {
		condition.Status, condition.Reason = metav1.ConditionTrue, controlplanev1.SuspendedReason
		condition.Message = "nothing is sent to the Omni cluster; the conditions Synced and MachinesJoined show what is pending"
	}
	conditions.Set(p.controlPlane, condition)
}

// permit returns nil if the policy lets the changes be sent. Either policy may have been set an instant before
// the edit or deletion that led to them, so the API server has the last word.
func (r *reconciler) permit(ctx context.Context, p *pass, changes []omnitemplate.Change) error {
	if len(changes) == 0 {
		return nil
	}
	if p.controlPlane.Spec.Suspend {
		return pending(changes)
	}
	current := &controlplanev1.OmniControlPlane{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(p.controlPlane), current); err != nil {
		return fmt.Errorf("reading the OmniControlPlane's policy: %w", err)
	}
	if current.Spec.Suspend {
		return pending(changes)
	}
	if !current.Spec.DeletePolicy.Orphan {
		return nil
	}
	orphaning, err := ownership.Orphaning(ctx, r.live, current)
	if orphaning {
		return progress.Waitf(clusterv1.DeletingReason, "the cluster is being orphaned")
	}
	return err
}

// maxPending keeps the list of pending changes within a condition's message.
const maxPending = 15

func pending(changes []omnitemplate.Change) error {
	lines := make([]string, len(changes))
	for i, change := range changes {
		lines[i] = "* " + change.String()
	}
	slices.Sort(lines)
	if len(lines) > maxPending {
		lines = append(lines[:maxPending], fmt.Sprintf("* and %d more", len(changes)-maxPending))
	}
	return progress.Waitf(controlplanev1.SuspendedReason, "pending until spec.suspend is unset:\n%s", strings.Join(lines, "\n"))
}
