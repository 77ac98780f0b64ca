// Package pivot moves clusters from one management cluster to another, and carries on after a kill at any point.
//
// The source is paused, copied to a folder, and restored into the target by clusterctl's library, still paused.
// Once every object has arrived, one write to the source's first Cluster decides the move. Then the source is
// fenced, the target is unpaused and proven, and the source is cleared.
//
// What to do next is always read from marks on the objects. The folder only holds a spare copy, and tells
// callers how far the move has come.
package pivot

import (
	"context"
	"errors"

	"github.com/omnebula/omnebula/internal/kube"
)

// Options say what moves where.
type Options struct {
	From, To kube.Target
	// Namespace holds the clusters.
	Namespace string
	// Clusters are the names of those to move. None means all of the namespace.
	Clusters []string
	// Dir is a private folder for this move alone. It holds Secrets until the move is done.
	Dir string
	// NodesOptional moves Machines that have no Node, as for a broken cluster that is moved only to be deleted.
	NodesOptional bool
	// WithoutAddons leaves the add-on provider's objects behind, and waits for none. Deleting a cluster needs none of them.
	WithoutAddons bool
	// Keep, if set, picks objects that stay in the source unless a moving cluster owns them. Those that
	// the clusters need are copied.
	Keep func(group, kind, namespace, name string) bool
}

var (
	// ErrPastReturn is Abort's answer once the target may have acted.
	ErrPastReturn = errors.New("the move is past the point of no return")
	// ErrCopiesRemain is Abort's answer if the source has its clusters back, but the target could not be tidied.
	ErrCopiesRemain = errors.New("the source manages the clusters again, but the target may still hold paused copies")
)

// Preflight says what Move would do, and changes nothing in either management cluster.
func Preflight(ctx context.Context, options Options) (Report, error) {
	var begun *record
	var err error
	if options.Dir != "" {
		if begun, err = readRecord(options.Dir); err != nil {
			return Report{}, err
		}
	}
	m, err := connect(ctx, begun.complete(options))
	if err != nil {
		return Report{}, err
	}
	s, err := m.look(ctx)
	if err != nil {
		return Report{}, err
	}
	if s.step == left || len(s.clusters) == 0 {
		return Report{Clusters: s.names, Decided: true}, m.checkInTarget(s)
	}
	return m.preflight(ctx, s, s.plan(options))
}

// Move moves the clusters, or carries on with their move. It waits for clusters that are merely not ready.
// Once it has returned nil, the source is no longer needed.
func Move(ctx context.Context, options Options, waiting func(string)) error {
	folder, err := openFolder(options.Dir)
	if err != nil {
		return err
	}
	defer folder.close()
	if done, err := folder.provesDone(ctx, options); done || err != nil {
		return err
	}
	m, err := connect(ctx, folder.record.complete(options))
	if err != nil {
		return err
	}
	m.folder, m.waiting = folder, distinct(waiting)
	return repeat(ctx, m.waiting, m.advance)
}

// Prove returns once the target's controllers reconcile the clusters. It does not need the source.
func Prove(ctx context.Context, options Options, waiting func(string)) error {
	target, err := open(ctx, "target", options.To)
	if err != nil {
		return err
	}
	return repeat(ctx, distinct(waiting), func(ctx context.Context) error {
		return target.reconciles(ctx, options, options.Clusters)
	})
}

// Abort gives the clusters back to the source, and removes their copies from the target.
// It does nothing to clusters whose move has not begun.
func Abort(ctx context.Context, options Options, waiting func(string)) error {
	folder, err := openFolder(options.Dir)
	if err != nil {
		return err
	}
	defer folder.close()
	m, unreachable := connect(ctx, folder.record.complete(options))
	if m.source == nil {
		return unreachable
	}
	m.folder, m.waiting = folder, distinct(waiting)
	if err := repeat(ctx, m.waiting, m.abort); err != nil {
		return err
	}
	if unreachable != nil {
		return errors.Join(ErrCopiesRemain, unreachable)
	}
	return nil
}
