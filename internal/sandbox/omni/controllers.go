package omni

import (
	"context"
	"errors"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
)

// controllerName owns the derived resources and names the finalizer on those of users.
const controllerName = "OmniController"

// pass is one run of all controllers, made under the server's lock. It reads what users wrote, moves
// machines and clusters one step towards it, and publishes the status resources.
type pass struct {
	*Server
	now time.Time

	links    map[string]*siderolink.Link
	specs    map[string]*omnires.Cluster
	sets     map[string]*omnires.MachineSet
	nodes    map[string]*omnires.MachineSetNode
	patches  patchIndex
	bySet    map[string][]*member
	outputs  []resource.Resource
	failures []error
	// next is when another pass is due even if nothing happens; zero for never.
	next time.Time
}

func (s *Server) runControllers(ctx context.Context) {
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		case <-due:
		}
		started := time.Now()
		due = nil
		if next := s.reconcile(ctx); !next.IsZero() {
			due = time.After(time.Until(next))
		}
		// Resting gathers a burst of changes into one pass and leaves the lock to the API most of the time.
		sleep(ctx, max(s.leastRest(), min(3*time.Since(started), 500*time.Millisecond)))
	}
}

// leastRest grows as a pass does, so that a large cluster takes no greater share of a core.
func (s *Server) leastRest() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Duration(max(10, len(s.machines))) * time.Millisecond
}

func (s *Server) reconcile(ctx context.Context) (next time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &pass{
		Server:  s,
		now:     time.Now(),
		links:   byID(list[*siderolink.Link](ctx, s.store)),
		specs:   byID(list[*omnires.Cluster](ctx, s.store)),
		sets:    byID(list[*omnires.MachineSet](ctx, s.store)),
		nodes:   byID(list[*omnires.MachineSetNode](ctx, s.store)),
		patches: indexPatches(list[*omnires.ConfigPatch](ctx, s.store)),
	}
	p.openClusters(ctx)
	p.cascade(ctx)
	p.fillClassSets(ctx)
	p.admitMembers()
	p.groupMembers()
	p.recordHistory()
	p.removeMembers()
	p.groupMembers()
	p.reconcileEtcd()
	p.upgradeMachines(ctx)
	p.configureMembers()
	p.reconcileLinks(ctx)

	p.reconcileBackups(ctx)
	p.describeMachines(ctx)
	p.describeClusters(ctx)
	p.describeUpgradePatches()
	p.publish(ctx)
	// Last, so that whoever sees a resource go finds nothing left of it.
	p.finishTeardowns(ctx)

	if err := errors.Join(p.failures...); err != nil {
		s.options.Logger.Error("A controller pass failed", "error", err)
		p.requeueAt(p.now.Add(time.Second))
	}
	return p.next
}

func (p *pass) requeueAt(when time.Time) {
	if p.next.IsZero() || when.Before(p.next) {
		p.next = when
	}
}

// requeue asks for another pass, to act on what this one changed.
func (p *pass) requeue() { p.requeueAt(p.now) }

// reached reports whether a deadline has passed, and otherwise arranges a pass for when it does.
func (p *pass) reached(deadline time.Time) bool {
	if p.now.Before(deadline) {
		p.requeueAt(deadline)
		return false
	}
	return true
}

func (p *pass) check(err error) bool {
	if err != nil {
		p.failures = append(p.failures, err)
	}
	return err == nil
}

// publish makes the controller-owned resources equal to this pass's outputs, writing only what differs.
func (p *pass) publish(ctx context.Context) {
	wanted := make(map[resourceKey]bool, len(p.outputs))
	for _, res := range p.outputs {
		key := keyOf(res.Metadata())
		wanted[key] = true
		if p.check(p.write(ctx, p.published[key], res)) {
			p.published[key] = res
		}
	}
	for key, res := range p.published {
		if !wanted[key] && p.check(p.store.Destroy(ctx, res.Metadata(), state.WithDestroyOwner(controllerName))) {
			delete(p.published, key)
		}
	}
}

func (p *pass) write(ctx context.Context, old, res resource.Resource) error {
	if old == nil {
		return p.store.Create(ctx, res, state.WithCreateOwner(controllerName))
	}
	res.Metadata().SetVersion(old.Metadata().Version())
	if err := res.Metadata().SetOwner(controllerName); err != nil || resource.Equal(old, res) {
		return err
	}
	return p.store.Update(ctx, res, state.WithUpdateOwner(controllerName), state.WithExpectedPhaseAny())
}

func byID[T resource.Resource](items []T) map[string]T {
	index := make(map[string]T, len(items))
	for _, item := range items {
		index[item.Metadata().ID()] = item
	}
	return index
}

// sleep waits, and reports whether the context is still live.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
