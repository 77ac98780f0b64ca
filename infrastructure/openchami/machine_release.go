package openchami

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// stop turns off a node that has left its cluster, and stores whether it was wiped.
func (r *machineReconciler) stop(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease) error {
	// The word on the disks is written just before the deletion, so the cache may not have it.
	machine, err := machineOf(ctx, r.live, m)
	if err != nil {
		return err
	}
	unwiped, err := judgeRelease(machine, m.Spec.Wipe)
	if err != nil {
		return err
	}
	if err := r.withdrawCloudInit(ctx, m, l); err != nil {
		return err
	}
	if l.memory.stoppingSince.IsZero() {
		l.memory.stoppingSince = time.Now()
	}
	if m.Annotations[infrav1.PoweredOffAnnotation] != l.xname {
		err := r.shutDown(ctx, m, l)
		outOfPatience := unwiped && progress.AsWait(err) != nil && time.Since(l.memory.stoppingSince) > r.timing.PowerPatience
		if err != nil && !outOfPatience && !progress.HasReason(err, infrav1.ClaimLostReason) {
			return reworded(err, fmt.Sprintf("%%s; once you know the node to be off, you can annotate this object with %s=%s", infrav1.PoweredOffAnnotation, l.xname))
		}
	}
	if err := r.save(ctx, m, func() { m.Spec.Allocation.Stage, m.Spec.Allocation.Unwiped = infrav1.StageStopped, unwiped }); err != nil {
		return err
	}
	return r.release(ctx, m, l)
}

// shutDown also gives the firmware its own boot order back.
func (r *machineReconciler) shutDown(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease) error {
	if _, err := l.confirm(ctx); err != nil {
		return err
	}
	if byHand(l.session) {
		return progress.Waitf(infrav1.ManualPowerReason, "turn node %s off", l.xname)
	}
	board, err := r.turnOff(ctx, m, l)
	if err != nil {
		return err
	}
	return board.setBootDevice(ctx, board.power.CancelNetworkBoot)
}

func (r *machineReconciler) release(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease) error {
	if err := r.vacate(ctx, m, l); err != nil {
		return err
	}
	r.reservations.released(m, l.xname)
	l.session.PollWithin(r.timing.BusyPoll)
	ctrl.LoggerFrom(ctx).Info("Released the node", "xname", l.xname, "quarantined", m.Spec.Allocation.Unwiped)
	if m.Spec.Allocation.Unwiped {
		r.events.Eventf(m, nil, corev1.EventTypeWarning, infrav1.WipeUnconfirmedReason, "Release",
			"Node %s may still hold data. Wipe it, then delete the group %s in SMD", l.xname, nodepool.Label(l.xname))
	}
	return nil
}

// vacate removes all that the machine has in OpenCHAMI, the claim last. That of an unwiped node stays.
func (r *machineReconciler) vacate(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease) error {
	if time.Since(l.memory.unansweredAt) < r.timing.Settle {
		return progress.Waitf(infrav1.ServiceUnavailableReason, "a write for node %s got no answer; waiting until it can no longer take effect", l.xname)
	}
	if err := r.withdrawCloudInit(ctx, m, l); err != nil {
		return err
	}
	claim, err := l.readClaim(ctx)
	if err == nil && claim == nil && m.Spec.Allocation.Unwiped {
		// Only the boot entry still keeps the node out of the pool, and that is about to go.
		if err = l.restore(ctx, l.asRecorded(nil)); err == nil || unsuitable(err) {
			claim, err = l.readClaim(ctx)
		}
	}
	if err != nil {
		return err
	}
	if l.owns(claim) && l.memory.sawStart && !l.started {
		return r.catchUp(ctx, m, l)
	}
	if l.owns(claim) && m.Spec.Allocation.Unwiped {
		if err := l.quarantine(ctx, *claim); err != nil {
			return err
		}
	}
	if m.Spec.Allocation.Stage != infrav1.StageClaiming {
		if err := l.removeEntries(ctx, m, l.owns(claim)); err != nil {
			return err
		}
	}
	if !l.owns(claim) || m.Spec.Allocation.Unwiped {
		return nil
	}
	return l.change(ctx, func() error { return explain("cannot release node "+l.xname, l.session.DeleteGroup(ctx, claim.Label)) })
}

// removeEntries goes by the entries' own mark: they hold the join token, so they go even if the claim is lost.
func (l lease) removeEntries(ctx context.Context, m *infrav1.OpenCHAMIMachine, claimed bool) error {
	displaced, err := displacedEntries(m)
	if err != nil {
		return err
	}
	// The entry follows the node's interfaces, which may have changed since they were recorded.
	node, err := l.session.Node(ctx, l.xname)
	if err != nil && chami.KindOf(err) != chami.NotFound {
		return explain("cannot read node "+l.xname, err)
	}
	entries, err := l.entries(ctx, l.asRecorded(node.MACs()))
	if err != nil {
		return err
	}
	own := chami.Owned(entries, l.mark)
	for _, entry := range own {
		// BSS on etcd files an entry under the xname, which a MAC that SMD has forgotten no longer leads to.
		entry.Hosts = []string{l.xname}
		if err := l.session.Boot().Delete(ctx, entry); err != nil {
			return explain("cannot remove the boot entry of node "+l.xname, err)
		}
	}
	restore := func() error { return l.restoreDisplaced(ctx, restorable(displaced, entries, l.mark)) }
	switch {
	case claimed && len(displaced) > 0:
		return l.change(ctx, restore)
	case len(own) > 0:
		// Without the claim, this still only undoes the machine's own write.
		return restore()
	}
	return nil
}

func (l lease) quarantine(ctx context.Context, claim chami.Group) error {
	var err error
	if note := nodepool.QuarantineNote(l.holder); claim.Description != note {
		err = l.session.SetDescription(ctx, claim.Label, note)
	}
	if err == nil && !slices.Contains(claim.Tags, nodepool.UnwipedTag) {
		err = l.session.SetTags(ctx, claim.Label, append(slices.Clone(claim.Tags), nodepool.UnwipedTag))
	}
	return explain("cannot put node "+l.xname+" into quarantine", err)
}
