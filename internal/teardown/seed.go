package teardown

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/pivot"
	"github.com/omnebula/omnebula/internal/seed"
)

// planSeed makes sure that a seed can take the cluster over.
func (d *Deletion) planSeed(ctx context.Context) error {
	held, err := seed.Clusters(ctx, d.Folder.Seed())
	if err != nil {
		return err
	}
	if len(held) > 0 {
		return fmt.Errorf("the seed in %s is in use for %s: choose another --state-dir", d.Folder, strings.Join(held, ", "))
	}
	plan, err := install.Read(ctx, d.found.target, d.Install)
	if err != nil {
		return fmt.Errorf("reading the cluster's providers: %w", err)
	}
	d.plan = &plan
	return seed.CheckVersions(plan)
}

func (d *Deletion) startSeed(ctx context.Context, plan *install.Plan) (err error) {
	d.seed, err = seed.Start(ctx, seed.Options{Dir: d.Folder.Seed(), Plan: plan, Bundle: d.Install.Bundle}, d.Waiting)
	if errors.Is(err, seed.ErrNoSeed) {
		return fmt.Errorf("%w, though it held the cluster's objects. Restore it; or delete what is left in Omni, OpenNebula and OpenCHAMI, and then %s", err, d.Folder)
	}
	return err
}

// resumeSeed shows a step only if there is something to wait for.
func (d *Deletion) resumeSeed(ctx context.Context) error {
	if status, err := seed.Inspect(d.Folder.Seed()); err == nil && status.Exists && !status.Running {
		d.Step("Start the seed again")
	}
	return d.startSeed(ctx, nil)
}

func (d *Deletion) move() pivot.Options {
	return pivot.Options{
		From: kube.Target{Kubeconfig: d.Folder.Path(kubeconfigFile)}, To: d.seed,
		Namespace: d.Cluster.Namespace, Clusters: []string{d.Cluster.Name}, Dir: d.Folder.Path(moveFolder),
		NodesOptional: true, WithoutAddons: true,
	}
}

// beginMove starts the seed. A spare one that is there already goes first, since its providers may be others.
func (d *Deletion) beginMove(ctx context.Context) error {
	d.Step("Start a seed")
	if err := errors.Join(seed.Remove(ctx, d.Folder.Seed()), d.keepKubeconfig(d.found.target)); err != nil {
		return err
	}
	if err := d.reach(moving); err != nil {
		return err
	}
	err := d.startSeed(ctx, d.plan)
	if err == nil {
		err = d.recheck(ctx, d.lookAt(ctx, d.move().From))
	}
	if err != nil {
		return d.tidyUnlessBegun(ctx, err)
	}
	return nil
}

// tidyUnlessBegun removes a seed that nothing has moved to, and says where a failure has left the cluster.
func (d *Deletion) tidyUnlessBegun(ctx context.Context, cause error) error {
	move, err := pivot.Progress(d.move().Dir)
	switch {
	case err != nil:
		return errors.Join(cause, err)
	case move.Holder != pivot.Source:
		return fmt.Errorf("%w\nthe seed has the cluster's objects: run the command again to carry on", cause)
	case move.Begun:
		return fmt.Errorf("%w\nthe cluster may be paused: run the command again to carry on, or with --abort to keep the cluster", cause)
	}
	if err := seed.Discard(context.WithoutCancel(ctx), d.Folder.Seed()); err != nil {
		return errors.Join(cause, err)
	}
	return errors.Join(fmt.Errorf("%w\nthe cluster is unchanged", cause), Forget(d.Folder))
}

func (d *Deletion) finishInSeed(ctx context.Context) error {
	if d.journal.Stage == moving {
		d.Step("Move the objects to the seed")
		if err := d.finishMove(ctx); err != nil {
			return d.tidyUnlessBegun(ctx, err)
		}
		if err := d.reach(deleting); err != nil {
			return err
		}
	}
	if d.journal.Stage == deleting {
		if err := d.deleteIn(ctx, d.seed); err != nil {
			return fmt.Errorf("%w\nthe seed runs on: run the command again to carry on", err)
		}
		if err := d.reach(gone); err != nil {
			return err
		}
	}
	d.Step("Remove the seed")
	err := seed.Remove(ctx, d.Folder.Seed())
	if holds, ok := errors.AsType[*seed.HoldsError](err); ok {
		d.Note("The seed stays, as it holds " + strings.Join(append(holds.Clusters, holds.Instances...), ", ") + ".")
	} else if err != nil {
		return err
	}
	if err := d.forgetCluster(); err != nil {
		return err
	}
	return Forget(d.Folder)
}

// finishMove does without a source that has gone once the seed's copy is unpaused. The source was fenced before
// that, and there is no need to clear a cluster that is about to be destroyed.
func (d *Deletion) finishMove(ctx context.Context) error {
	err := pivot.Move(ctx, d.move(), d.Waiting)
	if err == nil || ctx.Err() != nil || d.lookAt(ctx, d.move().From).err == nil {
		return err
	}
	if copied := d.lookAt(ctx, d.seed).cluster; copied == nil || ptr.Deref(copied.Spec.Paused, false) {
		return err
	}
	return nil
}

// ErrTooLate is Abort's answer once the seed manages the cluster.
var ErrTooLate = errors.New("the seed has taken the cluster over")

// Abort undoes a deletion that has not got beyond copying the objects to the seed, and removes that.
func Abort(ctx context.Context, o Options) error {
	d := &Deletion{Options: o}
	if unfinished, err := Unfinished(o.Folder); err != nil {
		return err
	} else if !unfinished {
		return fmt.Errorf("no deletion of cluster %s is unfinished in %s", o.Cluster, o.Folder)
	}
	begun, err := d.readJournal()
	if err != nil {
		return err
	}
	if begun {
		if err := d.undoMove(ctx); err != nil {
			return err
		}
	}
	d.Step("Remove the seed")
	if err := seed.Remove(ctx, d.Folder.Seed()); err != nil {
		return err
	}
	return Forget(d.Folder)
}

func (d *Deletion) undoMove(ctx context.Context) error {
	tooLate := fmt.Errorf("%w: run the command without --abort to finish", ErrTooLate)
	if d.journal.Stage != moving {
		return tooLate
	}
	if err := d.prepareRest(ctx); err != nil {
		return err
	}
	d.Step("Undo the move")
	err := pivot.Abort(ctx, d.move(), d.Waiting)
	if errors.Is(err, pivot.ErrPastReturn) {
		return tooLate
	}
	return err
}
