package helm

import (
	"errors"

	"helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
)

// recorder stands between one operation and Helm's storage.
type recorder struct {
	driver.Driver
	// before may change or refuse the new revision. So the mark is there from the first write, also in a rollback,
	// which takes no labels.
	before func(*releasev1.Release) error

	refused    error
	key        string
	made       *releasev1.Release
	superseded map[string]*releasev1.Release
}

func (r *recorder) Create(key string, stored release.Releaser) error {
	record, ok := stored.(*releasev1.Release)
	if !ok {
		return errors.New("the chart needs a release format that is not supported")
	}
	if r.refused = r.before(record); r.refused != nil {
		return r.refused
	}
	if err := r.Driver.Create(key, record); err != nil {
		return err
	}
	r.key, r.made, r.superseded = key, record, map[string]*releasev1.Release{}
	return nil
}

// Update holds back the superseding of old revisions. Helm does that before it marks the new one as deployed,
// and a crash in between would leave nothing to roll back to.
func (r *recorder) Update(key string, stored release.Releaser) error {
	if record, ok := stored.(*releasev1.Release); ok && r.made != nil && record.Info.Status == common.StatusSuperseded {
		r.superseded[key] = record
		return nil
	}
	return r.Driver.Update(key, stored)
}

// finish writes what the operation, which ended with outcome, has left unrecorded.
func (r *recorder) finish(outcome error) error {
	switch {
	case outcome == nil:
		var failures error
		for key, record := range r.superseded {
			failures = errors.Join(failures, r.Driver.Update(key, record))
		}
		return failures
	case r.made.Info.Status.IsPending():
		// Helm leaves a rollback pending if one of its hooks fails.
		r.made.SetStatus(common.StatusFailed, outcome.Error())
		return r.Driver.Update(r.key, r.made)
	}
	return nil
}
