package helm

import (
	"context"
	"fmt"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/omnebula/omnebula/internal/progress"
)

// operation is a Helm action that makes a revision.
type operation struct {
	note  note
	doing *progress.Wait
	// description, if set, replaces Helm's.
	description string
	run         func(*action.Configuration, []kube.WaitOption) error
}

// rejection is Helm's error for an operation that it did not begin, as when a template does not render.
type rejection struct{ error }

// perform returns nil if the operation made a revision, whose status then says how it went. It is announced only
// when Helm is about to store that revision, so trying a chart that does not render leaves status still.
func (s *session) perform(ctx context.Context, h history, op operation) error {
	leftovers, err := s.leftoversOf(h)
	if err != nil {
		return err
	}
	waits, endWaits := context.WithCancel(ctx)
	defer endWaits()
	records := &recorder{Driver: s.secrets}
	configuration := s.configuration(records)
	updater := &updatingClient{sessionClient: sessionClient{configuration.KubeClient.(*kube.Client), ctx, s}}
	configuration.KubeClient = updater
	if op.note.operation == upgrade {
		former, err := s.load(h.base())
		if err != nil {
			return err
		}
		updater.former = former.Manifest
	}
	records.before = func(record *releasev1.Release) error {
		if record.Version != op.note.revision {
			return fmt.Errorf("%s was changed by someone else just now", s.Release)
		}
		if op.note.operation == upgrade {
			if err := updater.refuseUpgrade(record); err != nil {
				return rejection{err}
			}
		}
		record.Labels = op.note.labels(s.Mark)
		if op.description != "" {
			record.Info.Description = op.description
		}
		if err := s.Announce(ctx, op.doing); err != nil {
			return err
		}
		deadline := time.AfterFunc(waitsPerOperation*s.Options.Timeout, endWaits)
		context.AfterFunc(waits, func() { deadline.Stop() })
		return nil
	}
	err = op.run(configuration, []kube.WaitOption{kube.WithWaitContext(waits)})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case records.refused != nil:
		return records.refused
	case records.made == nil:
		return rejection{err}
	}
	if err := records.finish(err); err != nil {
		return fmt.Errorf("updating the history of %s: %w", s.Release, err)
	}
	return s.removeLeftovers(ctx, leftovers, records.made)
}

// unlock marks a stuck revision as failed, after which Helm accepts another operation.
func (s *session) unlock(stuck revision) error {
	record, err := s.load(stuck)
	if err != nil {
		return err
	}
	if record.Info.Status != stuck.status && hasEnded(record.Info.Status) {
		return nil
	}
	if stuck.status == common.StatusUninstalling {
		// The release is wanted after all. Installing over what is left destroys nothing more.
		record.Labels[operationLabel] = string(install)
	}
	description := fmt.Sprintf("Interrupted while %s", stuck.status)
	if stuck.note.operation == rollBack && stuck.madeByUs() {
		description = record.Info.Description // It holds the cause of the rollback.
	}
	record.SetStatus(common.StatusFailed, description)
	record.Labels[interruptedLabel] = "true"
	if err := s.secrets.Update(stuck.secret, record); err != nil {
		return fmt.Errorf("unlocking %s: %w", s.Release, err)
	}
	return nil
}
