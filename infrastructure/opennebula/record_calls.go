package opennebula

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/record"
)

// failed turns a failed call into a wait, which stands for a while.
func (p *recordPass) failed(what string, err error) error {
	wait := p.timing.explain(what, err)
	if isInterim(wait) {
		return wait
	}
	p.mem.failure, p.mem.read = p.mem.failure.next(wait, p.timing), false
	return p.mem.failure.standing()
}

// marked returns the user's records that bear the cluster's mark, and the others.
func (p *recordPass) marked(ctx context.Context, onlyID *int) (own, others []one.Document, _ error) {
	documents, err := p.session.OwnDocuments(ctx, record.DocumentType, onlyID)
	if err != nil {
		return nil, nil, p.failed("cannot list documents", err)
	}
	for _, document := range documents {
		if document.HasLabel(p.mark()) {
			own = append(own, document)
		} else {
			others = append(others, document)
		}
	}
	if len(own) > 0 {
		p.mem.doubtUntil = time.Time{}
	}
	return own, others, nil
}

// find reads the record. A cluster that has adopted the control-plane VMs of another record inherits that one.
func (p *recordPass) find(ctx context.Context, heldVMs []int) error {
	own, others, err := p.marked(ctx, nil)
	if err != nil {
		return err
	}
	p.mem.document = nil
	if i := slices.IndexFunc(others, func(d one.Document) bool { return namesAny(d, heldVMs) }); len(own) == 0 && i >= 0 {
		if err := p.inherit(ctx, others[i]); err != nil {
			return err
		}
		own = others[i : i+1]
	}
	if len(own) > 0 {
		// A record that was spoiled by hand is written anew.
		content, err := record.Decode(own[0].Body())
		if errors.Is(err, record.ErrUnknownFormat) {
			p.mem.failure = p.mem.failure.next(progress.Waitf(infrav1.RecordFormatUnknownReason,
				"document %d is left as it is: %v; upgrade the provider, or delete the document", own[0].ID, err), p.timing)
			return p.mem.failure.standing()
		}
		if err != nil {
			content.Created = p.cluster.CreationTimestamp.UTC()
		}
		if err := p.setMayExist(ctx, true); err != nil {
			return err
		}
		if err := p.deleteAll(ctx, own[1:]); err != nil {
			return err
		}
		p.mem.document = &storedRecord{id: own[0].ID, Record: content}
	}
	p.mem.read = true
	return nil
}

func namesAny(document one.Document, vms []int) bool {
	content, err := record.Decode(document.Body())
	return err == nil && slices.ContainsFunc(one.SplitLabels(document.Template.Get("LABELS")), ownership.IsMark) &&
		slices.ContainsFunc(content.ControlPlaneVMs, func(id int) bool { return slices.Contains(vms, id) })
}

func (p *recordPass) inherit(ctx context.Context, document one.Document) error {
	if err := p.setMayExist(ctx, true); err != nil {
		return err
	}
	if err := p.session.MergeIntoDocument(ctx, document.ID, one.Template{}.With("LABELS", p.mark())); err != nil {
		return p.failed(fmt.Sprintf("cannot take over document %d", document.ID), err)
	}
	ctrl.LoggerFrom(ctx).Info("Took over the record of the adopted VMs", "documentID", document.ID)
	return nil
}

// checkMark returns a wait if the document has gone, or is no longer the cluster's.
func (p *recordPass) checkMark(ctx context.Context) error {
	own, _, err := p.marked(ctx, &p.mem.document.id)
	if err == nil && len(own) == 0 {
		p.mem.read, p.mem.document = false, nil
		return p.timing.interim()
	}
	return err
}

func (p *recordPass) create(ctx context.Context, summary record.Summary) error {
	if err := p.requireNoDoubt(); err != nil {
		// Each look is a call, so events must not hurry it.
		wait := progress.AsWait(err)
		p.mem.failure = setback{cause: wait, until: time.Now().Add(wait.Retry)}
		return err
	}
	// A cache may still show the finalizer of the try that was refused.
	if err := p.memories.refusal(p.infra, p.session); err != nil {
		return weightiest(p.setMayExist(ctx, false), err)
	}
	content := record.Record{Created: p.cluster.CreationTimestamp.UTC()}.With(summary, time.Now())
	body, err := content.Encode()
	if err == nil {
		err = p.setMayExist(ctx, true)
	}
	if err != nil {
		return err
	}
	id, err := p.session.CreateDocument(ctx, record.DocumentType, fmt.Sprintf("%.63s_%.63s", summary.Namespace, summary.Name), p.mark(), body)
	const what = "cannot create the cluster's record, which `omnebula list --opennebula` needs"
	switch one.KindOf(err) {
	case "":
		p.mem.document, p.mem.failure = &storedRecord{id: id, Record: content}, setback{}
		ctrl.LoggerFrom(ctx).Info("Created the record", "documentID", id)
		return nil
	case one.Unanswered:
		p.mem.doubtUntil = time.Now().Add(p.timing.Settle)
		return p.failed(what, err)
	case one.Forbidden:
		p.memories.noteRefusal(p.infra, p.session, p.timing.explain(what, err), p.timing)
	}
	return weightiest(p.setMayExist(ctx, false), p.failed(what, err))
}

func (p *recordPass) write(ctx context.Context, content record.Record) error {
	body, err := content.Encode()
	if err != nil {
		return err
	}
	p.mem.writes.Allow()
	if err := p.session.MergeIntoDocument(ctx, p.mem.document.id, one.Template{}.With("BODY", body)); err != nil {
		return p.failed(fmt.Sprintf("cannot update document %d", p.mem.document.id), err)
	}
	p.mem.document.Record, p.mem.failure = content, setback{}
	return nil
}

func (p *recordPass) deleteAll(ctx context.Context, documents []one.Document) error {
	for _, document := range documents {
		if err := p.session.DeleteDocument(ctx, document.ID); err != nil {
			return p.failed(fmt.Sprintf("cannot delete document %d", document.ID), err)
		}
		ctrl.LoggerFrom(ctx).Info("Deleted the record", "documentID", document.ID)
	}
	return nil
}
