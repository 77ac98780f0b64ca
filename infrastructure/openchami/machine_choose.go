package openchami

import (
	"context"
	"fmt"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// choose stores the node that the machine will try to claim. Storing it first means that a claim whose reply
// is lost is found again, and that no machine ever holds two.
func (r *machineReconciler) choose(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, session *chami.Session, inventory *chami.Inventory) error {
	if o.joined() {
		return progress.Waitf(infrav1.ClaimLostReason, "Machine %s has a Node, but this object has lost its spec.allocation; restore that, or delete the Machine", o.machine.Name)
	}
	domain, err := o.failureDomain()
	if err != nil {
		return err
	}
	set := siblingsOf(m)
	if r.reservations.releasedSince(set, inventory.ReadAt) {
		session.PollWithin(r.timing.BusyPoll)
		return progress.Waitf(infrav1.ClaimingNodeReason, "waiting for the inventory to show the node that was just released").RetryAfter(r.timing.BusyPoll)
	}
	pool := nodepool.Survey(inventory, m.Spec.NodeSelector, domain)
	if len(pool.Free) == 0 {
		return noFreeNode(pool, domain)
	}
	if pool.Free, err = r.withoutRunning(ctx, pool.Free); err != nil {
		return err
	}
	// Data that would be refused should not tie up a node.
	if _, err := r.bootstrapOf(ctx, m, o.machine, session); err != nil {
		return retried(err, r.timing.SlowestRetry)
	}
	seed := set
	if r.memories.of(m).lostRace {
		// The rival may be a cluster of the same name elsewhere, which would go on wanting the same nodes.
		seed = m.Spec.OwnerID
	}
	xname, found := r.reservations.reserve(m, pool.Free, inventory.ReadAt, seed)
	if !found {
		session.PollWithin(r.timing.FirstRetry)
		return progress.Waitf(infrav1.NoFreeNodeReason, "other machines are taking the last free nodes of the pool").RetryAfter(r.timing.SlowestRetry)
	}
	node, _ := inventory.Node(xname)
	err = r.save(ctx, m, func() {
		m.Spec.Allocation = infrav1.OpenCHAMIAllocation{Xname: infrav1.OpenCHAMIXname(xname), Stage: infrav1.StageClaiming, MACAddresses: node.MACs()}
	})
	if err != nil {
		return err
	}
	return progress.Waitf(infrav1.ClaimingNodeReason, "claiming node %s", xname)
}

// withoutRunning leaves out the nodes that this management cluster's machines have started. They look free if the
// site has deleted both their claims and their boot entries.
func (r *machineReconciler) withoutRunning(ctx context.Context, free []chami.Node) ([]chami.Node, error) {
	var machines infrav1.OpenCHAMIMachineList
	if err := r.client.List(ctx, &machines, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing OpenCHAMIMachines: %w", err)
	}
	running := map[string][]holding{}
	for i := range machines.Items {
		if held := machines.Items[i].Spec.Allocation; mayRun(held.Stage) && held.Stage != infrav1.StageStopped {
			running[string(held.Xname)] = append(running[string(held.Xname)], holding{macs: held.MACAddresses})
		}
	}
	// Another site has the same xnames.
	free = slices.DeleteFunc(free, func(node chami.Node) bool {
		return slices.ContainsFunc(running[node.XName], func(held holding) bool { return held.isHardwareOf(node) })
	})
	if len(free) == 0 {
		return nil, progress.Waitf(infrav1.NoFreeNodeReason, "the only unclaimed nodes of the pool still run other Machines, which have lost their claims").RetryAfter(r.timing.SlowestRetry)
	}
	return free, nil
}

func noFreeNode(pool nodepool.Pool, domain *infrav1.OpenCHAMIFailureDomain) error {
	where := ""
	if domain != nil {
		where = " in the failure domain " + domain.Name
	}
	return progress.Waitf(infrav1.NoFreeNodeReason, "no node that spec.nodeSelector matches%s is free: %s", where, pool)
}

// claim wins the chosen node or forgets it. The loser of a race has changed nothing.
func (r *machineReconciler) claim(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease) error {
	err := l.create(ctx)
	if unsuitable(err) {
		r.memories.of(m).lostRace = true
		return r.forgetNode(ctx, m, l, err)
	}
	if err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Claimed a node", "xname", l.xname)
	r.memories.of(m).claimedAt = time.Now()
	if err := r.advance(ctx, m, infrav1.StageClaimed); err != nil {
		return err
	}
	return progress.Waitf(infrav1.ClaimingNodeReason, "node %s is claimed, and gets its boot entry next", l.xname)
}

// exchange gives back a node that turned out unsuitable before it was started.
func (r *machineReconciler) exchange(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease, cause error) error {
	if err := r.vacate(ctx, m, l); err != nil {
		return err
	}
	return r.forgetNode(ctx, m, l, cause)
}

func (r *machineReconciler) forgetNode(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease, cause error) error {
	ctrl.LoggerFrom(ctx).Info("Looking for another node", "xname", l.xname, "cause", cause.Error())
	r.reservations.avoid(m, l.xname)
	l.memory.switchedTo = ""
	l.session.PollWithin(r.timing.BusyPoll)
	err := r.save(ctx, m, func() {
		m.Spec.Allocation = infrav1.OpenCHAMIAllocation{}
		delete(m.Annotations, infrav1.DisplacedEntriesAnnotation)
	})
	if err != nil {
		return err
	}
	return progress.Waitf(infrav1.ClaimingNodeReason, "node %s is not to be had; looking for another", l.xname)
}
