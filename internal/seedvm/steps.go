package seedvm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/up"
)

var errMoved = errors.New("the cluster manages itself, so there is nothing to abort: `omnebula up` removes the seed VM, and `omnebula delete cluster` the cluster")

// launch takes the seed VM from wherever it is to the end.
func (l *launcher) launch(ctx context.Context) (err error) {
	defer func() { l.end(err) }()
	l.begin(phaseCheck)
	if err := l.connect(ctx); err != nil {
		return err
	}
	if l.record.Kept && !l.settings.Keep { // The VM goes first, since the cluster may have been deleted by now.
		if err := l.remove(ctx); err != nil {
			return err
		}
		l.end(nil)
		return l.finish(ctx)
	}
	if l.record.Released && !l.record.Moved { // An abort, or the end of a failed start, was interrupted.
		if err := l.remove(ctx); err != nil {
			return err
		}
		l.begin(phaseCheck)
	}
	if !l.record.Moved {
		how, err := l.work(ctx)
		if failure, ok := errors.AsType[*Failure](err); ok {
			return l.settle(ctx, failure)
		}
		if err != nil || how == stopped {
			return err
		}
		if len(l.last.Kubeconfig) > 0 {
			if err := statedir.WriteFile(up.Kubeconfig(l.folder), l.last.Kubeconfig); err != nil {
				return err
			}
		}
		if err := l.save(func(r *record) { r.Moved = true }); err != nil {
			return err
		}
	}
	l.end(nil)
	if err := l.finish(ctx); err != nil {
		return err
	}
	if l.settings.Keep && !l.record.Released {
		l.reporter.Note(fmt.Sprintf("Seed VM %d stays, with your credentials on its disk. The same command without --keep-seed removes it.", *l.record.VM))
		return l.save(func(r *record) { r.Kept = true })
	}
	return l.remove(ctx)
}

// work gives the job to the seed VM, which it creates if there is none.
func (l *launcher) work(ctx context.Context) (outcome, error) {
	next := l.record
	if next.ID == "" {
		installation, err := l.session.Installation()
		if err != nil {
			return "", err
		}
		next = record{ID: strings.ToLower(rand.Text()), Connection: l.connection, Installation: installation, Key: newSpecKey(), PairingCode: rand.Text()}
	}
	next.Orders++
	sealed, err := seal(next.Key, forOrder, order{Number: next.Orders, Job: &l.job})
	if err != nil {
		return "", err
	}
	var b blueprint
	var spec []string
	if next.VM == nil {
		if spec, err = splitSpec(sealed); err != nil {
			return "", err
		}
		if b, err = draw(ctx, l.session, l.settings, l.bundlePath); err != nil {
			return "", err
		}
	}
	if next.Offer == "" {
		l.end(nil)
		if err := l.check(ctx); err != nil {
			return "", err
		}
	}
	if err := l.save(func(r *record) { *r = next }); err != nil {
		return "", err
	}
	if next.VM != nil {
		l.begin(phaseReach)
		return l.follow(ctx, sealed)
	}
	l.begin(phaseStart)
	if err := l.create(ctx, b, spec); err != nil {
		return "", err
	}
	if next.Orders == 1 {
		sealed = ""
	}
	return l.follow(ctx, sealed)
}

// settle removes a failed VM that never got the key, and otherwise says why the VM stays.
func (l *launcher) settle(ctx context.Context, failure *Failure) error {
	const ways = "Run the same command to carry on, or add --abort to remove all that was made."
	l.end(failure)
	switch {
	case l.record.Offer != "" && l.vmGone:
		failure.Advice = l.lostAdvice()
	case l.record.Offer != "":
		failure.Advice = fmt.Sprintf("Seed VM %d stays, as it may hold the only copy of the cluster's objects. %s", *l.record.VM, ways)
	case ctx.Err() != nil:
		failure.Advice = "Nothing of the cluster was made. " + ways
	case l.settings.Keep && l.record.VM != nil && !l.vmGone:
		failure.Advice = fmt.Sprintf("Nothing of the cluster was made. Seed VM %d stays for a look: add --abort to remove it.", *l.record.VM)
	default:
		failure.Advice = "Nothing of the cluster was made, and nothing of the seed VM is left."
		if err := l.remove(ctx); err != nil {
			failure.Advice = fmt.Sprintf("Nothing of the cluster was made. Add --abort to remove the seed VM, which failed just now: %v", err)
			l.end(err)
		}
		l.end(nil)
	}
	return failure
}

func (l *launcher) lostAdvice() string {
	return "The objects of machines that may still run are lost with it. Take the cluster over with `omnebula adopt`, or delete it in Omni " +
		"and OpenNebula. Then remove " + l.folder.Path(recordFile) + "."
}

// abort has the agent remove what it made, and only then removes the VM.
func (l *launcher) abort(ctx context.Context) (err error) {
	defer func() { l.end(err) }()
	l.begin(phaseReach)
	if err := l.connect(ctx); err != nil {
		return err
	}
	if l.record.Moved {
		return errMoved
	}
	if l.record.Offer == "" || l.record.Released {
		return l.remove(ctx)
	}
	if err := l.save(func(r *record) { r.Orders++ }); err != nil {
		return err
	}
	sealed, err := seal(l.record.Key, forOrder, order{Number: l.record.Orders, Abort: true})
	if err != nil {
		return err
	}
	how, err := l.follow(ctx, sealed)
	if failure, ok := errors.AsType[*Failure](err); ok {
		if l.vmGone {
			err = errors.Join(err, l.sweep(ctx)) // An imported image need not wait for the user.
		}
		_ = l.settle(ctx, failure) // It returns the failure, which err holds.
	}
	switch {
	case err != nil:
		return err
	case how != aborted:
		return errMoved
	}
	return l.remove(ctx)
}
