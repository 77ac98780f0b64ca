package openchami

import (
	"context"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/netboot"
	chami "github.com/omnebula/omnebula/internal/openchami"
)

// settle withdraws what the node needed only to join, and sends an installed Talos to its disk from now on.
func (r *machineReconciler) settle(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, l lease) error {
	if !mayRun(m.Spec.Allocation.Stage) {
		if err := r.save(ctx, m, func() { m.Spec.Allocation.Stage, m.Spec.ProviderID = infrav1.StageStarted, providerID(m) }); err != nil {
			return err
		}
	}
	if err := r.withdrawCloudInit(ctx, m, l); err != nil {
		return err
	}
	node, err := l.confirm(ctx)
	if err != nil {
		return err
	}
	if m.Spec.Boot.Talos != nil && l.session.PowerMethod() == infrav1.PowerRedfish {
		board, err := l.switchboard(ctx)
		if err != nil {
			return err
		}
		if err := board.setBootDevice(ctx, board.power.DiskBootAlways); err != nil {
			return err
		}
	}
	if err := r.keepEntry(ctx, m, o, l, node); err != nil {
		return err
	}
	return r.advance(ctx, m, infrav1.StageJoined)
}

// mend brings the claim and the boot entry of a running node in order. It never touches the power.
func (r *machineReconciler) mend(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, l lease) error {
	node, err := l.confirm(ctx)
	if err != nil {
		return err
	}
	return r.keepEntry(ctx, m, o, l, node)
}

func (r *machineReconciler) keepEntry(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, l lease, node chami.Node) error {
	entry, err := r.lastingEntry(ctx, m, o, l, node)
	if err != nil {
		return err
	}
	if err := r.writeEntry(ctx, m, l, node, entry); err != nil {
		return err
	}
	return l.prove(ctx, node, m.Spec.BootNetwork, entry)
}

// lastingEntry returns what a running node gets if it asks the network again.
func (r *machineReconciler) lastingEntry(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, l lease, node chami.Node) (netboot.Entry, error) {
	joined := o.joined() || m.Spec.Allocation.Stage == infrav1.StageJoined
	// BSS's script never gives up on a kernel, so there Talos comes from the network and finds its installation.
	if joined && m.Spec.Boot.Talos != nil && !l.session.Boot().Overwrites() {
		return netboot.Entry{Kernel: diskKernel}, nil
	}
	entries, err := l.entries(ctx, node)
	if err != nil {
		return netboot.Entry{}, err
	}
	if own := chami.Owned(entries, l.mark); len(own) > 0 {
		return contentOf(own[0]), nil
	}
	if o.machine == nil || o.cluster == nil {
		return netboot.Entry{}, requireWanted(o)
	}
	data, err := r.bootstrapOf(ctx, m, o.machine, l.session)
	if err != nil {
		return netboot.Entry{}, err
	}
	return r.networkEntry(ctx, m, o, l, node, data.join)
}
