package openchami

import (
	"cmp"
	"context"
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// finding is what one pass learned. Status is worked out from it.
type finding struct {
	// outcome decides the Ready condition. For a machine that is being deleted, nil lets it go.
	outcome error
	// recheck asks for another pass, and says nothing about the machine.
	recheck error
	// inventory is nil if OpenCHAMI was not looked at.
	inventory *chami.Inventory
	// marked is true if OpenCHAMI shows the machine's mark on the node.
	marked bool
}

func (r *machineReconciler) converge(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners) finding {
	next := nextStep(m.Spec.Allocation.Stage, o.joined(), apiobject.IsDeleting(m))
	if next == letGo {
		return finding{}
	}
	if apiobject.IsDeleting(m) {
		if orphaning, err := ownership.Orphaning(ctx, r.live, m); orphaning || err != nil {
			return finding{outcome: err}
		}
	}
	if next == chooseNode || next == claimNode || next == prepareNode {
		if err := requireWanted(o); err != nil {
			return finding{outcome: err}
		}
	}
	if err := r.inheritConnection(ctx, m, o); err != nil {
		return finding{outcome: err}
	}
	session, inventory, err := look(ctx, r.pool, m)
	if err != nil {
		return finding{outcome: err}
	}

	found, mem := finding{inventory: inventory}, r.memories.of(m)
	marked := func() bool { return mem.sawClaim || showsMark(inventory, holdingOf(m)) }
	switch {
	case next == chooseNode:
		found.outcome = r.choose(ctx, m, o, session, inventory)
	case next == startNode && m.Status.Identity == nil && marked():
		// A node must never join under an identity that nobody has been told of.
		found.outcome = starting(m)
	case next == startNode && m.Status.Identity == nil:
		found.outcome = mem.try(next, r.timing, func() error {
			_, err := leaseOf(m, session, mem).confirm(ctx)
			return cmp.Or(err, starting(m))
		})
	case next == keepNode && looksIntact(inventory, holdingOf(m)):
		mem.forgetTrouble()
		found.outcome = awaitPerson(m, session)
	case next == keepNode && mem.cause == nil && inventory.ReadAt.Before(mem.actedAt):
		// The inventory is older than the step that left everything in order.
		found.outcome, found.recheck = awaitPerson(m, session), &progress.Wait{Retry: r.timing.IdlePoll}
	default:
		found.outcome = mem.try(next, r.timing, func() error { return r.take(ctx, next, m, o, leaseOf(m, session, mem)) })
		if found.outcome == nil && (next == startNode || next == keepNode) {
			found.outcome = awaitPerson(m, session)
		}
	}
	found.marked = marked()
	return found
}

// take carries out a step that calls OpenCHAMI.
func (r *machineReconciler) take(ctx context.Context, next step, m *infrav1.OpenCHAMIMachine, o owners, l lease) error {
	if err := requireCurrent(ctx, r.live, m); err != nil {
		return err
	}
	l.serving = o.joined() && conditions.IsTrue(o.machine, clusterv1.MachineNodeReadyCondition)
	switch next {
	case claimNode:
		return r.claim(ctx, m, l)
	case prepareNode:
		err := r.prepare(ctx, m, o, l)
		if unsuitable(err) {
			return r.exchange(ctx, m, l, err)
		}
		return err
	case startNode:
		return r.start(ctx, m, o, l)
	case settleNode:
		return r.settle(ctx, m, o, l)
	case keepNode:
		return r.mend(ctx, m, o, l)
	case stopNode:
		return r.stop(ctx, m, l)
	case releaseNode:
		return r.release(ctx, m, l)
	default:
		return fmt.Errorf("unknown step %q", next)
	}
}

// inheritConnection copies the cluster's connection, so that the machine can be deleted without the cluster's objects.
func (r *machineReconciler) inheritConnection(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners) error {
	switch {
	case m.Spec.ConnectionRef != nil:
		return nil
	case o.infra == nil:
		return progress.Waitf(shared.ConnectionNotFoundReason, "the cluster has no OpenCHAMICluster to take a connection from; set spec.connectionRef")
	}
	return r.save(ctx, m, func() { m.Spec.ConnectionRef = new(o.infra.Spec.ConnectionRef) })
}
