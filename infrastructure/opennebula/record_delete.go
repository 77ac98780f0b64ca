package opennebula

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/record"
)

// remove deletes the record, and then lets the object go.
func (p *recordPass) remove(ctx context.Context) error {
	err := p.deleteRecords(ctx)
	if err == nil {
		return p.setMayExist(ctx, false)
	}
	p.concerned = true
	if wait := progress.AsWait(err); wait != nil && !isInterim(wait) {
		return progress.Waitf(wait.Reason, "%s; or remove the finalizer %s to leave the record behind", wait.Message, infrav1.RecordFinalizer).RetryAfter(wait.Retry)
	}
	return err
}

func (p *recordPass) deleteRecords(ctx context.Context) error {
	if err := p.connect(ctx); err != nil {
		return err
	}
	// A deletion is waited for, so its pauses stay short.
	if err := p.mem.failure.standing(); err != nil && time.Until(p.mem.failure.until) <= p.timing.SlowestRetry {
		return err
	}
	p.mem.failure.pause = min(p.mem.failure.pause, p.timing.SlowestRetry/2)
	own, _, err := p.marked(ctx, nil)
	if err != nil {
		return err
	}
	if err := p.deleteAll(ctx, own); err != nil {
		return err
	}
	return p.requireNoDoubt()
}

// leave says in the record that the cluster is orphaned. Orphaning is the way out when a back end cannot be
// reached, so a failure does not hold the object.
func (p *recordPass) leave(ctx context.Context) error {
	err := p.markOrphaned(ctx)
	if wait := progress.AsWait(err); err != nil && (wait == nil || isInterim(wait)) {
		return err
	}
	if err != nil {
		ctrl.LoggerFrom(ctx).Info("The record does not say that the cluster was orphaned", "cause", err.Error())
	}
	return p.setMayExist(ctx, false)
}

func (p *recordPass) markOrphaned(ctx context.Context) error {
	if err := p.connect(ctx); err != nil {
		return err
	}
	own, _, err := p.marked(ctx, nil)
	if len(own) == 0 {
		return err
	}
	stored, err := record.Decode(own[0].Body())
	if err != nil {
		return progress.Waitf(infrav1.RecordFormatUnknownReason, "document %d: %v", own[0].ID, err)
	}
	if stored.Management == record.Orphaned {
		return nil
	}
	p.mem.document = &storedRecord{id: own[0].ID, Record: stored}
	orphan := stored.Summary
	orphan.Management = record.Orphaned
	return p.write(ctx, stored.With(orphan, time.Now()))
}
