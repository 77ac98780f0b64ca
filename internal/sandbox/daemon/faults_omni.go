package daemon

import (
	"context"
	"errors"

	"github.com/cosi-project/runtime/pkg/state"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

// omniMethods are those whose reply can be lost: all that have a single one.
var omniMethods = []string{"Get", "Create", "Update", "Teardown", "Destroy", "TeardownAndDestroy", "Kubeconfig", "GetMachineJoinConfig"}

func (d *daemon) handleOmniFaults(mux *sandbox.Mux) {
	handleFault(d, mux, func(context.Context, sandbox.OmniDown) (undo, error) {
		return d.changeOmniWire(func(wire *omni.Faults) { wire.Down = true }), nil
	})
	handleFault(d, mux, func(context.Context, sandbox.OmniHang) (undo, error) {
		return d.changeOmniWire(func(wire *omni.Faults) { wire.Hang = true }), nil
	})
	handleFault(d, mux, func(context.Context, sandbox.BreakOmniWatches) (undo, error) {
		d.omni.BreakWatches()
		return nil, nil
	})
	handleFault(d, mux, d.slowOmni)
	handleFault(d, mux, d.loseOmniReplies)
	handleFault(d, mux, d.disconnectAfter)
	handleFault(d, mux, d.lockCluster)
	handleFault(d, mux, d.unlockCluster)
	handleFault(d, mux, d.addPatch)
	handleFault(d, mux, d.holdUpgrades)
	handleFault(d, mux, d.failPreChecks)
	handleFault(d, mux, d.rotateOmniKey)
}

func (d *daemon) changeOmniWire(change func(*omni.Faults)) undo {
	faults := d.omni.Faults()
	change(&faults)
	d.omni.SetFaults(faults)
	return surely(func() { d.omni.SetFaults(omni.Faults{}) })
}

func (d *daemon) slowOmni(_ context.Context, f sandbox.OmniSlow) (undo, error) {
	if err := checkPositive("delay", f.Delay); err != nil {
		return nil, err
	}
	return d.changeOmniWire(func(wire *omni.Faults) { wire.Delay = f.Delay }), nil
}

func (d *daemon) loseOmniReplies(_ context.Context, f sandbox.LoseOmniReplies) (undo, error) {
	if err := errors.Join(checkOneOf("method", f.Method, omniMethods), checkPositive("count", f.Count)); err != nil {
		return nil, err
	}
	d.omni.LoseReplies(f.Method, f.Count)
	return surely(func() { d.omni.LoseReplies(f.Method, 0) }), nil
}

func (d *daemon) disconnectAfter(_ context.Context, f sandbox.DisconnectAfter) (undo, error) {
	if f.Delay == 0 {
		return nil, errors.New("the delay must not be zero")
	}
	d.omni.SetDisconnectAfter(max(f.Delay, omni.Never))
	return surely(func() { d.omni.SetDisconnectAfter(0) }), nil
}

func (d *daemon) lockCluster(ctx context.Context, f sandbox.LockCluster) (undo, error) {
	if err := d.checkOmniCluster(ctx, f.Cluster); err != nil {
		return nil, err
	}
	unlock := func(ctx context.Context) error {
		// One that was unlocked by hand may have been deleted since.
		if err := d.omni.SetClusterLocked(ctx, f.Cluster, false); err != nil && !state.IsNotFoundError(err) && !state.IsPhaseConflictError(err) {
			return err
		}
		return nil
	}
	return unlock, d.omni.SetClusterLocked(ctx, f.Cluster, true)
}

func (d *daemon) unlockCluster(ctx context.Context, f sandbox.UnlockCluster) (undo, error) {
	if err := d.checkOmniCluster(ctx, f.Cluster); err != nil {
		return nil, err
	}
	return nil, d.omni.SetClusterLocked(ctx, f.Cluster, false)
}

func (d *daemon) addPatch(ctx context.Context, f sandbox.AddPatch) (undo, error) {
	if f.ID == "" {
		return nil, errors.New("a patch needs an ID")
	}
	if err := d.checkOmniCluster(ctx, f.Cluster); err != nil {
		return nil, err
	}
	return nil, d.omni.AddClusterPatch(ctx, f.Cluster, f.ID, f.Data)
}

func (d *daemon) rotateOmniKey(context.Context, sandbox.RotateOmniKey) (undo, error) {
	key, err := d.omni.NewServiceAccount("omnebula", omni.RoleOperator)
	if err != nil {
		return nil, err
	}
	old := d.omniKey
	d.omniKey = key
	return nil, d.omni.RevokeServiceAccountKey(old)
}

func (d *daemon) checkOmniCluster(ctx context.Context, name string) error {
	inventory, err := d.omni.Inventory(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, cluster := range inventory.Clusters {
		names = append(names, cluster.Name)
	}
	return checkOneOf("Omni cluster", name, names)
}
