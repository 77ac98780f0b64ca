package omnicontrolplane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	ctrl "sigs.k8s.io/controller-runtime"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	// maxWritesPerPass keeps a pass well inside its time limit; the writes themselves bring on the next one.
	maxWritesPerPass = 200
	staleRetry       = time.Second
)

// write applies changes in order. A change that fails holds back the later ones of its machine, or all
// later ones if it is not about one machine: no node may join without its patches. The outcome is that of
// the first failure.
func (r *reconciler) write(ctx context.Context, p *pass, session *omni.Session, changes []omnitemplate.Change) error {
	if err := r.permit(ctx, p, changes); err != nil {
		return err
	}
	var written []*resource.Metadata
	defer func() { session.CatchUp(ctx, written) }()

	var outcome error
	held := map[string]bool{}
	for _, change := range changes {
		machine := omnitemplate.MachineOf(change.Resource)
		if held[machine] {
			continue
		}
		if len(written) == maxWritesPerPass {
			return syncing()
		}
		before := change.Resource.Metadata().Copy()
		err := r.writeOne(ctx, p, session, change)
		if err == nil {
			written = append(written, &before)
			continue
		}
		if outcome == nil {
			outcome = err
		}
		if machine == "" || progress.AsWait(err) == nil {
			break
		}
		held[machine] = true
	}
	return outcome
}

func (r *reconciler) writeOne(ctx context.Context, p *pass, session *omni.Session, change omnitemplate.Change) error {
	refusals := r.memoryOf(p.controlPlane).refusals
	if earlier := refusals[change.String()]; earlier.stands(r.clock.Now()) {
		return refused(change, earlier)
	}
	var err error
	switch change.Verb {
	case omnitemplate.Create:
		err = session.State.Create(ctx, change.Resource)
	case omnitemplate.Update:
		err = session.State.Update(ctx, change.Resource)
	case omnitemplate.Teardown:
		err = teardown(ctx, session.State, p.owner, change.Resource.Metadata())
	}
	switch {
	case err == nil:
		ctrl.LoggerFrom(ctx).V(1).Info("Wrote to Omni", "change", change.String())
		return nil
	case omni.IsRefusal(err):
		refusals[change.String()] = refusal{words: wordsOnWrite(p.sources, change, err), at: r.clock.Now()}
		return refused(change, refusals[change.String()])
	case omni.IsStale(err) || errors.Is(err, omni.ErrBusy) || errors.Is(err, errNoLongerOurs):
		return syncing()
	default:
		return fmt.Errorf("could not %s in Omni: %s", change, wordsOnWrite(p.sources, change, err))
	}
}

// wordsOnWrite returns Omni's answer to a write, unless that is about content which may come from a Secret.
func wordsOnWrite(from sources, change omnitemplate.Change, err error) string {
	switch change.Resource.Metadata().Type() {
	case omnires.ConfigPatchType, omnires.KubernetesManifestGroupType, omnires.KubernetesHealthCheckType:
		return from.safeToQuote(omni.Words(err), withheldRefusal)
	default:
		return omni.Words(err)
	}
}

var errNoLongerOurs = errors.New("it no longer carries this control plane's mark")

// teardown checks the mark in Omni itself. Unlike an update, a teardown names no version, so a cache that is
// behind would have it hit whatever has the ID now, such as another cluster's node.
func teardown(ctx context.Context, remote state.State, owner omnitemplate.Owner, pointer resource.Pointer) error {
	current, err := remote.Get(ctx, pointer)
	if err != nil {
		return err
	}
	if !owner.Owns(current) {
		return errNoLongerOurs
	}
	_, err = remote.Teardown(ctx, pointer)
	return err
}

func refused(change omnitemplate.Change, answer refusal) error {
	return progress.Waitf(controlplanev1.RefusedReason, "Omni refuses to %s: %s", change, answer.words).RetryAfter(refusalRetry)
}

func syncing() error {
	return progress.Waitf(controlplanev1.SyncingReason, "sending changes to Omni").RetryAfter(staleRetry)
}
