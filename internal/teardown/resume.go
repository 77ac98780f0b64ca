package teardown

import (
	"context"
	"fmt"

	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/pivot"
)

// readJournal takes a deletion whose move never began for none, so that everything is checked afresh.
func (d *Deletion) readJournal() (found bool, err error) {
	if d.journal, found, err = journalFormat.Find(d.Folder.Path(journalFile)); !found || d.journal.Stage != moving {
		return found, err
	}
	move, err := pivot.Progress(d.Folder.Path(moveFolder))
	if err != nil || move.Begun {
		return err == nil, err
	}
	d.journal = journal{}
	return false, Forget(d.Folder)
}

// prepareRest does not need the cluster's own API, which may have gone. If that answers, its kubeconfig may be fresher.
func (d *Deletion) prepareRest(ctx context.Context) error {
	if d.journal.Stage != gone {
		if err := d.resumeSeed(ctx); err != nil {
			return err
		}
	}
	named := d.lookAt(ctx, d.Target)
	switch {
	case named.cluster == nil:
	case named.cluster.UID == d.journal.UID && d.journal.Stage == moving:
		if err := d.keepKubeconfig(d.Target); err != nil {
			return err
		}
	case named.cluster.UID != d.journal.UID && d.Target != kube.Target{} && d.journal.Stage != gone && !named.is(d.lookAt(ctx, d.seed)):
		return fmt.Errorf("the deletion of another cluster %s is unfinished in %s: finish it, without --kubeconfig and --context, or use another --state-dir", d.Cluster, d.Folder)
	}
	if err := d.readPolicy(ctx); err != nil {
		return err
	}
	fate := "Its machines are destroyed or wiped, and their data is lost."
	if d.journal.Orphan {
		fate = "It has deletePolicy.orphan, so its machines run on."
	}
	left := map[stage]string{
		moving:   "Its objects are on their way to a seed on this machine, which deletes it. " + fate,
		deleting: "A seed on this machine deletes it, and is removed at the end. " + fate,
		gone:     "It has gone. Its seed on this machine is still to be removed.",
	}
	d.Description = []string{fmt.Sprintf("The deletion of cluster %s has begun.", d.Cluster), left[d.journal.Stage]}
	return nil
}

// readPolicy lets the user agree anew to a policy that was changed in the seed.
func (d *Deletion) readPolicy(ctx context.Context) error {
	if d.journal.Stage != deleting {
		return nil
	}
	now := d.lookAt(ctx, d.seed)
	if now.cluster == nil {
		return now.err
	}
	s, err := now.manager.parts(ctx, now.cluster)
	d.journal.Orphan = s.orphans()
	return err
}
