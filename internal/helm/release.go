// Package helm keeps one Helm release in one cluster. All that it knows of a release is stored with the release,
// so a restart or a move loses nothing.
package helm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/workload"
)

const (
	defaultTimeout      = 5 * time.Minute
	defaultHistoryLimit = 5
	// waitsPerOperation bounds an operation's waits together, in time-outs: a chart may have any number of hooks.
	waitsPerOperation = 4
)

// Release is a release's place, and whose it is.
type Release struct {
	Cluster         *workload.Cluster
	Namespace, Name string
	// Mark is the value of addonsv1.OwnerLabel on the revisions that are ours.
	Mark    string
	Options Options
	// Announce is called before each Helm operation. If it returns an error, the operation does not begin.
	Announce func(context.Context, *progress.Wait) error
	// Now is the clock for retries.
	Now func() time.Time
}

func (r *Release) String() string { return fmt.Sprintf("release %s/%s", r.Namespace, r.Name) }

// Options are addonsv1.HelmOptions with the defaults filled in.
type Options struct {
	Wait, WaitForJobs, RollbackOnFailure, DisableHooks, RepairDrift bool

	Timeout      time.Duration
	HistoryLimit int
	CRDs         addonsv1.CRDPolicy
}

// OptionsFrom fills in the defaults.
func OptionsFrom(spec addonsv1.HelmOptions) Options {
	on := func(setting *bool) bool { return setting == nil || *setting }
	options := Options{
		Wait: on(spec.Wait), RollbackOnFailure: on(spec.RollbackOnFailure), RepairDrift: on(spec.RepairDrift),
		WaitForJobs: spec.WaitForJobs, DisableHooks: spec.DisableHooks,
		Timeout: defaultTimeout, HistoryLimit: defaultHistoryLimit, CRDs: addonsv1.CRDPolicyCreate,
	}
	if spec.Timeout != nil {
		options.Timeout = spec.Timeout.Duration
	}
	if spec.HistoryLimit > 0 {
		options.HistoryLimit = int(spec.HistoryLimit)
	}
	if spec.CRDs != "" {
		options.CRDs = spec.CRDs
	}
	return options
}

// Longest is how long one call on a release may need: an upgrade, its rollback, and the calls around them.
func (o Options) Longest() time.Duration { return 2*waitsPerOperation*o.Timeout + 10*time.Minute }

// Content is what a release should consist of.
type Content struct {
	Chart chart.Ref
	// Fetch is called only if the release has to be installed or upgraded.
	Fetch  func(context.Context, chart.Ref) (*chart.Archive, error)
	Values chart.Values
	// LiteralValues refuses values that the chart might run as templates.
	LiteralValues bool
	// CreateNamespace makes the release's namespace if it is missing.
	CreateNamespace bool
	// Adopt allows taking over a release that has no mark.
	Adopt bool
	// Retry is any text. A failed release is tried again when it changes.
	Retry string
}

// goal condenses the content. The digests are stored: a change to their form would upgrade every release.
func (r *Release) goal(content Content) (goal, error) {
	values, err := json.Marshal(content.Values.Tree)
	if err != nil {
		return goal{}, err
	}
	ref, o := content.Chart, r.Options
	return goal{
		mark:     r.Mark,
		inputs:   digest(r.Mark, ref.Repository, ref.Name, ref.Version, string(o.CRDs), string(values)),
		settings: digest(content.Retry, o.Timeout.String(), fmt.Sprint(o.Wait, o.WaitForJobs, o.DisableHooks)),
		adopt:    content.Adopt, rollback: o.RollbackOnFailure, repair: o.RepairDrift,
		patience: waitsPerOperation * max(o.Timeout, defaultTimeout),
	}, nil
}

func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:20])
}
