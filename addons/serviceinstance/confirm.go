package serviceinstance

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/offering"
	"github.com/omnebula/omnebula/internal/progress"
)

// overtaken returns a Wait if the plan's deletion may have begun before the record was there to hold it up. The plan's
// controller looks for records after the deletion has begun, and this looks for a deletion after storing one.
func (r *reconciler) overtaken(ctx context.Context, p *pass) error {
	ordered := p.record.Plan
	plan, err := apiobject.Find[addonsv1.ServicePlan](ctx, r.live, p.instance.PlanNamespace(), ordered.Name)
	if err != nil || plan != nil && !apiobject.IsDeleting(plan) && offering.Digest(plan) == ordered.Digest {
		return err
	}
	return progress.Waitf(addonsv1.PlanClosedReason, "ServicePlan %s was deleted just as it was ordered", ordered.Name).RetryAfter(r.pace.unsettled)
}

// confirmFirstOrder drops an overtaken record. It runs until the instance is marked as placed, so also after a crash.
func (r *reconciler) confirmFirstOrder(ctx context.Context, p *pass) error {
	// An instance that is made again without its instanceID may find the record of a running service.
	if p.record == nil || p.placed() || p.record.Namespace != "" || p.record.Cluster.Shape != "" {
		return nil
	}
	outcome := r.overtaken(ctx, p)
	if progress.AsWait(outcome) == nil {
		return outcome
	}
	if err := r.dropRecord(ctx, p.stored); err != nil {
		return err
	}
	p.record, p.stored = nil, nil
	return outcome
}

// confirmUpgrade gives an overtaken record its earlier content back.
func (r *reconciler) confirmUpgrade(ctx context.Context, p, earlier *pass) error {
	outcome := r.overtaken(ctx, p)
	if progress.AsWait(outcome) == nil {
		return outcome
	}
	restored := earlier.stored.DeepCopy()
	restored.ResourceVersion, restored.ManagedFields = p.stored.ResourceVersion, p.stored.ManagedFields
	if err := r.client.Patch(ctx, restored, client.MergeFrom(p.stored)); err != nil {
		return fmt.Errorf("taking back the upgrade: %w", err)
	}
	p.record, p.stored = earlier.record, restored
	return outcome
}
