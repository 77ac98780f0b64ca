package opennebula

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

const cannotBlank = "cannot blank the bootstrap data"

// retireBootstrapData blanks the bootstrap data in the VM's context once the node has joined. A failure shows in a
// condition of its own, since the machine works all the same.
func (r *machineReconciler) retireBootstrapData(ctx context.Context, v view, m *infrav1.OpenNebulaMachine, owners owners, vm one.VM) error {
	var outcome error
	switch decideRetirement(owners.machine, m.Annotations[infrav1.BootstrapDataAnnotation], vm) {
	case keepData:
		return nil
	case awaitRest:
		outcome = progress.Waitf(infrav1.VMNotRunningReason, "VM %d is %s; its bootstrap data is blanked once it is RUNNING or POWEROFF", vm.ID, vm.State)
	case blankData:
		outcome = r.memories.of(m).blank.try(r.timing, func() error { return r.blank(ctx, v, m, vm) })
	case recheckData:
		outcome = r.memories.of(m).blank.try(r.timing, func() error { return r.blankUnlessDone(ctx, v, m, vm) })
	case dataIsNoMore:
	}
	if !isInterim(progress.AsWait(outcome)) {
		progress.Report(m, infrav1.BootstrapDataBlankedCondition, infrav1.BlankedReason, outcome)
	}
	return outcome
}

// blank stores its intent first. That write fails on a stale object, and tells a later pass to look before it calls.
func (r *machineReconciler) blank(ctx context.Context, v view, m *infrav1.OpenNebulaMachine, vm one.VM) error {
	if err := r.save(ctx, m, func() { recordRetirement(m, blankingRecord(vm)) }); err != nil {
		return err
	}
	if err := v.BlankUserData(ctx, vm.ID); err != nil {
		return r.explain(cannotBlank, err)
	}
	ctrl.LoggerFrom(ctx).Info("Blanked the bootstrap data", "vmID", vm.ID)
	return r.record(ctx, m, func() { recordRetirement(m, blankedRecord(vm)) })
}

func (r *machineReconciler) blankUnlessDone(ctx context.Context, v view, m *infrav1.OpenNebulaMachine, vm one.VM) error {
	// The cache shows the intent for a moment after every call that succeeded.
	stored := &infrav1.OpenNebulaMachine{}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(m), stored); err != nil {
		return fmt.Errorf("reading the OpenNebulaMachine: %w", err)
	}
	if stored.ResourceVersion != m.ResourceVersion {
		return r.interim()
	}
	details, err := v.ReadVMDetails(ctx, vm.ID)
	if err != nil {
		return r.explain(cannotBlank, err)
	}
	if details.HasUserData() {
		return r.blank(ctx, v, m, vm)
	}
	return r.record(ctx, m, func() { recordRetirement(m, blankedRecord(vm)) })
}

func recordRetirement(m *infrav1.OpenNebulaMachine, record string) {
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, infrav1.BootstrapDataAnnotation, record)
}
