package helm

import (
	"context"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	// maxSteps is more than the longest way takes: unlock, upgrade, roll back, report.
	maxSteps = 6
	// lookAgain follows a state whose end nothing reports.
	lookAgain = 30 * time.Second
	// maxVersionBytes is the bound of ReleaseStatus.ChartVersion.
	maxVersionBytes = 256
)

// Sync makes the release match the content. It returns nil once it does, a *progress.Wait that says why not, or
// a failure. It sets status to the revision that it found. Calls on one release must not overlap.
func (r *Release) Sync(ctx context.Context, content Content, status *addonsv1.ReleaseStatus) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	g, err := r.goal(content)
	if err != nil {
		return err
	}
	s, err := r.open(ctx)
	if err != nil {
		return err
	}
	for step := range maxSteps {
		h, err := r.history(ctx)
		if err != nil {
			return err
		}
		found := stateOf(h, g, r.Now())
		if found == absent || found == foreign {
			*status = addonsv1.ReleaseStatus{}
		}
		switch todo, next := remedyFor(found, h, g); todo {
		case install, upgrade:
			err = s.deploy(ctx, h, next, content)
		case rollBack:
			err = s.rollBack(ctx, h, next, content)
		case unlock:
			err = s.unlock(h.latest())
		default:
			return s.report(ctx, found, h, content, step == 0, status)
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("%s changes as fast as it is corrected; something else may be managing it", r)
}

// report describes a state that needs no Helm operation now, and repairs drift if none has just been run.
func (s *session) report(ctx context.Context, found state, h history, content Content, idle bool, status *addonsv1.ReleaseStatus) error {
	latest := h.latest()
	switch found {
	case foreign:
		return s.notOurs(latest)
	case busy:
		return progress.Waitf(addonsv1.ReleaseBusyReason, "someone else's Helm operation has left revision %d of %s %s; waiting for it to end",
			latest.number, s.Release, latest.status).RetryAfter(lookAgain)
	}
	record, err := s.load(latest)
	if err != nil {
		return err
	}
	version := record.Chart.Metadata.Version
	*status = addonsv1.ReleaseStatus{Revision: int32(latest.number), ChartVersion: version[:min(len(version), maxVersionBytes)]}

	var drift error
	if idle && s.Options.RepairDrift && latest.status == common.StatusDeployed {
		drift = s.repairDrift(ctx, record)
	}
	values := content.Values
	if latest.note.operation == rollBack && latest.status == common.StatusFailed {
		// It applied former values, of which it is no longer known which came from Secrets.
		values = values.AlsoHiding(record.Config)
	}
	switch {
	case found != current:
		return s.failure(found, latest, values.Redact(causeOf(record)))
	case drift != nil:
		return progress.Waitf(addonsv1.DriftNotRepairedReason, "%s", oneLine(values.Redact(drift.Error()))).RetryAfter(lookAgain)
	}
	return nil
}

func (r *Release) notOurs(latest revision) error {
	if latest.mark != "" {
		return progress.Waitf(addonsv1.NotOwnedReason, "%s belongs to another ClusterHelmRelease; delete that one with deletionPolicy Orphan, "+
			"or remove the label %s from Secret %s, and then set adopt", r, addonsv1.OwnerLabel, latest.secret).RetryAfter(lookAgain)
	}
	return progress.Waitf(addonsv1.NotOwnedReason, "%s exists and was not installed by this object; set adopt to take it over", r).RetryAfter(lookAgain)
}

// failure puts the cause last, as a long message is cut.
func (r *Release) failure(found state, latest revision, cause string) error {
	reason, what := addonsv1.UpgradeFailedReason, "the upgrade failed and was not rolled back"
	switch {
	case latest.note.operation == install:
		reason, what = addonsv1.InstallFailedReason, "the install failed"
	case latest.status == common.StatusDeployed:
		what = "the upgrade failed and was rolled back"
	case latest.note.operation == rollBack:
		what = "the upgrade failed, and so did the rollback"
	}
	if found == exhausted {
		return progress.Waitf(reason, "%s; after %d attempts, it is tried again only when the chart, the values or the annotation %s change: %s",
			what, latest.note.attempt, addonsv1.RetryAnnotation, oneLine(cause))
	}
	return progress.Waitf(reason, "%s; attempt %d follows at %s: %s", what, latest.note.attempt+1,
		latest.retryAt().UTC().Format(time.RFC3339), oneLine(cause)).RetryAfter(max(latest.retryAt().Sub(r.Now()), time.Second))
}

// causeOf returns a revision's description without the words that Helm puts before every cause.
func causeOf(record *releasev1.Release) string {
	if _, cause, found := strings.Cut(record.Info.Description, fmt.Sprintf("%q failed: ", record.Name)); found {
		return cause
	}
	return record.Info.Description
}

func oneLine(message string) string {
	return strings.ReplaceAll(strings.TrimSpace(message), "\n", "; ")
}
