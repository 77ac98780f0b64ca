// Package teardown deletes a cluster and waits until nothing of it is left. A cluster that manages itself is moved to
// a local seed first. Called again after a kill at any point, it carries on.
package teardown

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/statedir"
)

// Options say what to delete.
type Options struct {
	Cluster types.NamespacedName
	// Target is the management cluster. If it is zero, the folder's seed and SavedKubeconfig are asked too.
	Target kube.Target
	// Folder is the cluster's. The caller holds its lock.
	Folder statedir.Folder
	// SavedKubeconfig is where the cluster's own kubeconfig is kept, if anywhere.
	SavedKubeconfig string
	// ForgetCluster is called once the cluster that the folder's seed or SavedKubeconfig led to is gone.
	ForgetCluster func(statedir.Folder) error
	Install       install.Options
	// Untried keeps Prepare from having the API server try the deletion. It is for a Deletion that is never run.
	Untried bool
	// Step is told of each step as it begins, Waiting of what that waits for, and Note of what the user should know.
	Step, Waiting, Note func(string)
}

// Deletion is a deletion that has been checked, and not yet begun or carried on.
type Deletion struct {
	Options
	// Description says what Run will do, a sentence or two in each line.
	Description []string

	journal journal
	// found is where the cluster was at the start. It is unset for a deletion that is carried on.
	found  sighting
	inSeed bool
	// plan is for the seed of a cluster that manages itself.
	plan *install.Plan
	seed kube.Target
}

// Prepare finds the cluster, or the deletion to carry on with, and returns the reason if it may not be deleted.
// It changes nothing in any cluster.
func Prepare(ctx context.Context, o Options) (*Deletion, error) {
	d := &Deletion{Options: o}
	resumed, err := d.readJournal()
	if err != nil {
		return nil, err
	}
	prepare := d.prepareAll
	if resumed {
		prepare = d.prepareRest
	}
	if err := prepare(ctx); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Deletion) prepareAll(ctx context.Context) (err error) {
	if d.found, err = d.locate(ctx); err != nil {
		return err
	}
	s, err := d.found.manager.examine(ctx, d.found.cluster)
	if err != nil {
		return err
	}
	if err := s.refusal(); err != nil {
		return err
	}
	// This meets the user's rights and every admission rule of the management cluster, which a move would get around.
	if !d.Untried {
		if err := d.found.manager.Delete(ctx, s.cluster.DeepCopy(), client.DryRunAll); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	d.journal.Orphan = s.orphans()
	d.Description = append([]string{fmt.Sprintf("Cluster %s is managed at %s (%s).", d.Cluster, d.found.manager.host, d.found.target)}, s.effects()...)
	if d.inSeed {
		d.Description = append(d.Description, "That is its local seed, which is removed at the end unless it holds another cluster.")
	}
	if s.needsSeed() {
		return d.planSeed(ctx)
	}
	return nil
}

// Run returns nil once nothing of the cluster is left.
func (d *Deletion) Run(ctx context.Context) error {
	switch {
	case d.plan != nil:
		if err := d.beginMove(ctx); err != nil {
			return err
		}
	case d.inSeed:
		if err := d.reach(deleting); err != nil {
			return err
		}
	case d.journal.Stage == "":
		if err := d.deleteIn(ctx, d.found.target); err != nil {
			return err
		}
		return d.forgetCluster()
	}
	return d.finishInSeed(ctx)
}

// deleteIn looks again first, since the user may have taken long to answer.
func (d *Deletion) deleteIn(ctx context.Context, target kube.Target) error {
	d.Step("Delete the cluster")
	now := d.lookAt(ctx, target)
	if now.err != nil {
		return now.err
	}
	if now.cluster != nil && now.cluster.DeletionTimestamp.IsZero() {
		if err := d.recheck(ctx, now); err != nil {
			return err
		}
		if err := now.manager.Delete(ctx, now.cluster, client.Preconditions{UID: &now.cluster.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return AwaitGone(ctx, target, d.Cluster, d.Waiting)
}

var errChanged = errors.New("the cluster or its deletePolicy has changed since it was looked at: run the command again")

// recheck makes sure that the cluster is still what the user agreed to delete. In the seed it has another UID.
func (d *Deletion) recheck(ctx context.Context, now sighting) error {
	if now.err != nil {
		return now.err
	}
	if now.cluster == nil || (now.target != d.seed && now.cluster.UID != d.journal.UID) {
		return errChanged
	}
	s, err := now.manager.examine(ctx, now.cluster)
	if err != nil {
		return err
	}
	if s.orphans() != d.journal.Orphan || (s.needsSeed() && d.plan == nil) {
		return errChanged
	}
	return s.refusal()
}

func (d *Deletion) forgetCluster() error {
	if !d.journal.Own {
		return nil
	}
	return d.ForgetCluster(d.Folder)
}
