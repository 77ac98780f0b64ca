package omni

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// catchUpTimeout is far longer than a working watch takes to deliver a change.
const catchUpTimeout = 10 * time.Second

var errWatchBehind = errors.New("its watch has stopped delivering changes")

// CatchUp returns once the cache has moved on from each of the given resources' states: past the version
// that was written over, or into existence for one with no version. The next pass then sees its own writes.
func (s *Session) CatchUp(ctx context.Context, written []*resource.Metadata) {
	s.await(ctx, func(cache *Cache) bool {
		for len(written) > 0 {
			old := written[0]
			if versionOf(cache.Get(old.Type(), old.ID())) == old.Version().Value() {
				return false
			}
			written = written[1:]
		}
		return true
	})
}

// Verify reads a cluster's resources of the given types from Omni, and refills the cache if it turns
// out to have missed a change.
func (s *Session) Verify(ctx context.Context, cluster string, kinds []resource.Kind) error {
	for _, kind := range kinds {
		cached := s.InCluster(kind.Type(), cluster)
		if itself := s.Get(kind.Type(), cluster); itself != nil && kind.Type() == omnires.ClusterType {
			cached = []resource.Resource{itself}
		}
		live, err := s.list(ctx, kind, cluster)
		if err != nil {
			if !errors.Is(err, ErrBusy) {
				s.restart(err)
			}
			return fmt.Errorf("listing %s: %w", kind.Type(), err)
		}
		s.CatchUp(ctx, outdated(kind, cached, live))
	}
	return nil
}

func (s *Session) list(ctx context.Context, kind resource.Kind, cluster string) ([]resource.Resource, error) {
	query := state.WithLabelQuery(resource.LabelEqual(omnires.LabelCluster, cluster))
	if kind.Type() == omnires.ClusterType {
		query = state.WithIDQuery(resource.IDRegexpMatch(regexp.MustCompile("^" + regexp.QuoteMeta(cluster) + "$")))
	}
	list, err := s.List(ctx, kind, query)
	return list.Items, err
}

// outdated returns the states in cached, absence included, that the later list shows to be past.
func outdated(kind resource.Kind, cached, live []resource.Resource) []*resource.Metadata {
	before := map[resource.ID]resource.Resource{}
	for _, res := range cached {
		before[res.Metadata().ID()] = res
	}
	var past []*resource.Metadata
	for _, res := range live {
		id := res.Metadata().ID()
		switch old := before[id]; {
		case old == nil:
			past = append(past, new(resource.NewMetadata(kind.Namespace(), kind.Type(), id, resource.VersionUndefined)))
		case versionOf(old) != versionOf(res):
			past = append(past, old.Metadata())
		}
		delete(before, id)
	}
	for _, old := range before {
		past = append(past, old.Metadata())
	}
	return past
}

// await waits for the cache to meet a condition, and refills it if that takes too long.
func (s *Session) await(ctx context.Context, met func(*Cache) bool) {
	timeout := time.NewTimer(catchUpTimeout)
	defer timeout.Stop()
	for {
		s.mu.RLock()
		cache, changed, down := s.cache, s.changed, s.down
		s.mu.RUnlock()
		if down != nil || met(cache) {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		case <-timeout.C:
			s.restart(errWatchBehind)
			return
		}
	}
}

// versionOf returns 0 for a resource that is absent.
func versionOf(res resource.Resource) uint64 {
	if res == nil {
		return 0
	}
	return res.Metadata().Version().Value()
}

// Holder asks Omni itself, not the cache, which cluster has a machine: by a MachineSetNode, or by a
// ClusterMachine that has yet to be wiped. It returns "" for none. Ask before destroying anything.
func (s *Session) Holder(ctx context.Context, id resource.ID) (string, error) {
	// The node comes first and goes first, so this order cannot miss a machine in between.
	node, err := safe.StateGetByID[*omnires.MachineSetNode](ctx, s.State, id)
	if err == nil {
		return ClusterOf(node), nil
	}
	if !state.IsNotFoundError(err) {
		return "", fmt.Errorf("looking up machine %s in Omni: %w", id, err)
	}
	member, err := safe.StateGetByID[*omnires.ClusterMachine](ctx, s.State, id)
	if err == nil {
		return ClusterOf(member), nil
	}
	if !state.IsNotFoundError(err) {
		return "", fmt.Errorf("looking up machine %s in Omni: %w", id, err)
	}
	return "", nil
}
