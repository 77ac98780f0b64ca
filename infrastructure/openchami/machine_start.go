package openchami

import (
	"context"
	"fmt"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// A reset is split in two, with a stored stage between: off while nothing of ours runs, then on. Either half
// can be repeated after a crash, a move or a lost reply, and the first never follows the second.

// prepare is the first half.
func (r *machineReconciler) prepare(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, l lease) error {
	domain, err := o.failureDomain()
	if err != nil {
		return err
	}
	node, err := l.confirmFit(ctx)
	if err != nil {
		return err
	}
	if l.memory.sawStart {
		return r.catchUp(ctx, m, l)
	}
	if !nodepool.Matches(node, m.Spec.NodeSelector, domain) {
		return progress.Waitf(infrav1.NodeUnavailableReason, "node %s has left the pool", l.xname)
	}
	if err := r.save(ctx, m, func() { m.Spec.Allocation.MACAddresses = node.MACs() }); err != nil {
		return err
	}
	if err := r.provideBoot(ctx, m, o, l, node); err != nil {
		return err
	}
	if !byHand(l.session) {
		if _, err := r.turnOff(ctx, m, l); err != nil {
			return err
		}
	}
	if err := r.save(ctx, m, func() { m.Spec.Allocation.Stage, m.Spec.ProviderID = infrav1.StageStarting, providerID(m) }); err != nil {
		return err
	}
	return starting(m)
}

// start is the second half.
func (r *machineReconciler) start(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, l lease) error {
	var err error
	if !byHand(l.session) {
		err = r.turnOn(ctx, m, o, l)
	} else if _, err = l.confirm(ctx); err == nil {
		err = l.recordStart(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.advance(ctx, m, infrav1.StageStarted); err != nil {
		return err
	}
	return awaitPerson(m, l.session)
}

func (r *machineReconciler) turnOn(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, l lease) (err error) {
	board, err := l.switchboard(ctx)
	if err != nil {
		return err
	}
	return board.switchTo(ctx, chami.PowerOn, r.timing.Settle, func() error {
		// The control plane takes a Machine that was deleted this early for one that will never join.
		if o.machine, err = machineOf(ctx, r.live, m); err != nil {
			return err
		}
		if err := requireWanted(o); err != nil {
			return err
		}
		node, err := l.confirmFit(ctx)
		if err != nil {
			return err
		}
		// The first proof may be old by now.
		if err := r.provideBoot(ctx, m, o, l, node); err != nil {
			return err
		}
		if err := l.recordStart(ctx); err != nil {
			return err
		}
		return board.setBootDevice(ctx, board.power.NetworkBootOnce)
	})
}

func (r *machineReconciler) turnOff(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease) (switchboard, error) {
	board, err := l.switchboard(ctx)
	if err != nil {
		return board, err
	}
	return board, board.switchTo(ctx, chami.PowerOff, r.timing.Settle, func() error { return requireCurrent(ctx, r.live, m) })
}

// provideBoot returns nil once all that the node needs in order to join is shown to be served.
func (r *machineReconciler) provideBoot(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, l lease, node chami.Node) error {
	data, err := r.bootstrapOf(ctx, m, o.machine, l.session)
	if err != nil {
		return err
	}
	entry, err := r.networkEntry(ctx, m, o, l, node, data.join)
	if err != nil {
		return err
	}
	if err := r.writeEntry(ctx, m, l, node, entry); err != nil {
		return err
	}
	if err := l.prove(ctx, node, m.Spec.BootNetwork, entry); err != nil || data.cloudInit == nil {
		return err
	}
	return r.publishCloudInit(ctx, m, l, data.cloudInit)
}

func starting(m *infrav1.OpenCHAMIMachine) error {
	return progress.Waitf(infrav1.PowerChangingReason, "waiting for node %s to be on", m.Spec.Allocation.Xname)
}

// providerID names the machine too, so that a Node left by the node's last tenant is not taken for this one's.
func providerID(m *infrav1.OpenCHAMIMachine) string {
	return fmt.Sprintf("openchami://%s/%s", m.Spec.Allocation.Xname, m.Name)
}
