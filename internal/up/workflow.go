package up

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/pivot"
	"github.com/omnebula/omnebula/internal/seed"
)

const pollInterval = 500 * time.Millisecond

// workflow is one call of Run or Abort.
type workflow struct {
	Options
	reporter Reporter
	journal  journal
	result   Result

	// documents are the input's, with what the nodes need to use the registry.
	documents []manifest.Document
	digest    string
	// plan is set by the checks, which also take its objects out of documents.
	plan *install.Plan

	seed       kube.Target
	seedClient client.Client
	// awaited is what was last waited for, which a time-out names.
	awaited lastWait
}

func open(options Options, reporter Reporter) (*workflow, error) {
	j, found, err := readJournal(options.Folder)
	if err != nil {
		return nil, err
	}
	w := &workflow{Options: options, reporter: reporter, journal: j}
	switch {
	case !found || j.Stage == done:
	case j.Seed != nil && w.Seed == nil:
		return nil, fmt.Errorf("this cluster was begun with --seed kubeconfig, in %s: carry on with that, or abort it first", j.Seed.Target)
	case j.Seed == nil && w.Seed != nil:
		return nil, errors.New("this cluster was begun with --seed local: carry on with that, or abort it first")
	}
	if w.Input == nil {
		return w, nil
	}
	w.journal.Namespace, w.journal.Name = w.Input.Namespace, w.Input.Name
	if omni := w.Input.omni; omni != nil && j.OmniEndpoint != "" && j.OmniEndpoint != omni.Connection.Endpoint {
		return nil, fmt.Errorf("%s belongs to a cluster of this name at %s, not at %s: use another name, or another --state-dir",
			w.Folder, j.OmniEndpoint, omni.Connection.Endpoint)
	}
	if w.documents, err = install.TrustRegistry(w.Input.Documents, w.Install); err != nil {
		return nil, err
	}
	hash := sha256.New()
	for _, document := range w.documents {
		hash.Write(document.JSON)
	}
	w.digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return w, nil
}

func (w *workflow) observe() (situation, error) {
	move, err := pivot.Progress(w.Folder.Path(moveFolder))
	if err != nil {
		return situation{}, err
	}
	local, err := seed.Inspect(w.Folder.Seed())
	return situation{
		stage: w.journal.Stage, move: move, made: len(w.journal.Made) > 0, edited: w.digest != w.journal.Applied,
		localSeed: w.Seed == nil, seedOnDisk: local.Exists, noPivot: w.NoPivot,
	}, err
}

func (w *workflow) run(ctx context.Context, phases []Phase) error {
	steps := map[Phase]func(context.Context) error{
		PhaseCheck: w.check, PhaseSeed: w.startSeed, PhaseApply: w.apply, PhaseProvision: w.onOwnCluster(w.provision),
		PhaseInstall: w.install, PhaseMove: w.onOwnCluster(w.move), PhaseProve: w.prove, PhaseKubeconfig: w.writeKubeconfig,
		PhaseRemoveSeed: w.removeSeed, PhaseUndoMove: w.undoMove, PhaseDelete: w.deleteMade,
	}
	for _, phase := range phases {
		w.awaited.set("")
		w.reporter.Begin(phase)
		err := steps[phase](ctx)
		if err != nil && ctx.Err() != nil {
			err = w.stoppedBy(ctx)
		}
		if w.reporter.End(err); err != nil {
			return err
		}
	}
	return nil
}

func (w *workflow) stoppedBy(ctx context.Context) error {
	cause := context.Cause(ctx)
	if awaited := w.awaited.get(); awaited != "" {
		return fmt.Errorf("%w, waiting for: %s", cause, awaited)
	}
	return cause
}

func (w *workflow) waiting(what string) {
	w.awaited.set(what)
	w.reporter.Waiting(what)
}

// until repeats look until it names nothing more to wait for, or fails.
func (w *workflow) until(ctx context.Context, look func(context.Context) (awaited string, err error)) error {
	for {
		awaited, err := look(ctx)
		if err != nil || awaited == "" {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		w.waiting(awaited)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// lastWait may be set from any goroutine of a phase.
type lastWait struct{ text atomic.Value }

func (l *lastWait) set(text string) { l.text.Store(text) }

func (l *lastWait) get() string {
	text, _ := l.text.Load().(string)
	return text
}
