// Package up makes a cluster that manages itself: it starts a seed, has it make the cluster, moves the objects into
// that cluster and removes the seed. Called again after a kill at any point, it carries on.
package up

import (
	"context"
	"fmt"
	"time"

	"github.com/omnebula/omnebula/internal/doctor"
	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/statedir"
)

// Options say what to make, and how.
type Options struct {
	// Input may be nil for Abort.
	Input *Input
	// Folder is the cluster's. The caller holds its lock.
	Folder  statedir.Folder
	Install install.Options
	// Plan, if set, is what Check returned earlier, possibly on another machine.
	Plan *install.Plan
	// Seed is an existing management cluster. If nil, a local one is started.
	Seed *kube.Target
	// NoPivot stops once the cluster is ready, and leaves its objects in the seed.
	NoPivot bool
	// KubeconfigPath gets a copy of the cluster's kubeconfig, if set.
	KubeconfigPath string
	// IgnoredChecks are the doctor's checks whose failure stops nothing.
	IgnoredChecks []doctor.Check
	// Timeout bounds the call, unless it is 0.
	Timeout time.Duration
}

// Reporter is told what goes on. Phases do not overlap.
type Reporter interface {
	Begin(Phase)
	// Waiting says what the phase now waits for.
	Waiting(string)
	// Note is worth keeping, and may have several lines.
	Note(string)
	End(error)
}

// Result describes a cluster that is up.
type Result struct {
	// Already is true if an earlier run had finished.
	Already bool
	// Manager is the seed if that still holds the objects, and nil if the cluster manages itself.
	Manager *kube.Target
	// Kubeconfig is the path of the cluster's kubeconfig.
	Kubeconfig string
	// Expires is when its token ends, or zero if it holds none of Omni's.
	Expires time.Time
}

// Run takes the cluster from wherever it is to the end.
func Run(ctx context.Context, options Options, reporter Reporter) (Result, error) {
	ctx, cancel := options.Bound(ctx)
	defer cancel()
	w, err := open(options, reporter)
	if err != nil {
		return Result{}, err
	}
	if err := w.forgetIfDeleted(ctx); err != nil {
		return Result{}, err
	}
	now, err := w.observe()
	if err != nil {
		return Result{}, err
	}
	phases, err := planUp(now)
	if err != nil {
		return Result{}, err
	}
	if now.edited && now.pastApply() {
		reporter.Note("The manifests have changed, and are not applied, as the objects have begun to leave the seed. Apply them to the cluster itself.")
	}
	result := &w.result
	result.Already = now.stage == done || (now.stage == stopped && options.NoPivot && !now.edited)
	if err := w.run(ctx, phases); err != nil {
		return Result{}, err
	}
	end := done
	if options.NoPivot && now.stage != done {
		end, result.Manager = stopped, &w.seed
	}
	return *result, w.reach(end)
}

// Check makes the checks that come before anything is created, and then pushes the images if there is a registry
// for them. It is for a caller that has Run called on another machine.
func Check(ctx context.Context, options Options, reporter Reporter) (*install.Plan, error) {
	w, err := open(options, reporter)
	if err != nil {
		return nil, err
	}
	if err := w.forgetIfDeleted(ctx); err != nil {
		return nil, err
	}
	err = w.run(ctx, []Phase{PhaseCheck})
	return w.plan, err
}

// Finished reports whether an earlier run has left a cluster that manages itself, and that still exists.
func Finished(ctx context.Context, options Options) (bool, error) {
	w, err := open(options, nil)
	if err != nil {
		return false, err
	}
	err = w.forgetIfDeleted(ctx)
	return w.journal.Stage == done, err
}

// Finish writes the kubeconfig of a cluster that Run made on another machine, and records it as finished.
func Finish(ctx context.Context, options Options, reporter Reporter) (Result, error) {
	w, err := open(options, reporter)
	if err != nil {
		return Result{}, err
	}
	if err := w.run(ctx, []Phase{PhaseKubeconfig}); err != nil {
		return Result{}, err
	}
	return w.result, w.reach(done)
}

// Abort removes what Run has made. It returns nil only if nothing of that is left.
func Abort(ctx context.Context, options Options, reporter Reporter) error {
	ctx, cancel := options.Bound(ctx)
	defer cancel()
	w, phases, err := openAbort(options, reporter)
	if err != nil {
		return err
	}
	if err := w.run(ctx, phases); err != nil {
		return err
	}
	return Forget(options.Folder)
}

// CanAbort returns the error with which Abort would refuse to begin, so that nobody is asked in vain.
func CanAbort(options Options) error {
	_, _, err := openAbort(options, nil)
	return err
}

func openAbort(options Options, reporter Reporter) (*workflow, []Phase, error) {
	w, err := open(options, reporter)
	if err != nil {
		return nil, nil, err
	}
	now, err := w.observe()
	if err != nil {
		return nil, nil, err
	}
	phases, err := planAbort(now)
	return w, phases, err
}

// Bound limits a context to Timeout, if there is one.
func (o Options) Bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if o.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("timed out after %s", o.Timeout))
}
