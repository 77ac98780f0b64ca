package opennebula

import (
	"context"
	"fmt"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// awaitLeaving keeps a machine that was deleted out of turn, by hand or in the foreground with its owner, from
// taking a node away undrained, or a member from etcd. The Machine may be nil.
func awaitLeaving(machine *clusterv1.Machine) *progress.Wait {
	if machine == nil || machine.Annotations[controlplanev1.MemberHook] == "" {
		return nil
	}
	return progress.Waitf(clusterv1.DeletingReason, "the VM stays until Machine %s is deleted and out of the cluster", machine.Name)
}

// terminate asks for the VMs to be destroyed, and again for as long as they stay. It always returns a
// wait: only a later list can show them gone.
func (r *machineReconciler) terminate(ctx context.Context, v view, mem *memory, vms []one.VM) error {
	if mem.terminate.remaining() <= 0 {
		if err := r.requestTermination(ctx, v, mem, vms); err != nil {
			return err
		}
	}
	wait := terminating(vms[0], mem.terminations > 1)
	if refusal := mem.terminate.cause; refusal != nil && vms[0].AcceptsTerminate() {
		wait = refusal
	}
	wait = r.watchFor(v, mem, wait)
	if remaining := mem.terminate.remaining(); remaining > 0 {
		return wait.RetryAfter(min(remaining, wait.Retry))
	}
	return wait
}

func (r *machineReconciler) requestTermination(ctx context.Context, v view, mem *memory, vms []one.VM) error {
	var asked, accepted bool
	var refusal *progress.Wait
	for _, vm := range vms {
		if !vm.AcceptsTerminate() {
			continue
		}
		switch err := v.TerminateVM(ctx, vm.ID); one.KindOf(err) {
		case one.Busy:
			return r.interim()
		case one.WrongState:
			// The VM has moved on since the list; the next one says where to.
		case "":
			ctrl.LoggerFrom(ctx).Info("Terminating the VM", "vmID", vm.ID)
			accepted = true
		default:
			refusal = r.explain(fmt.Sprintf("cannot terminate VM %d", vm.ID), err)
		}
		asked, mem.touchedAt = true, time.Now()
	}
	if accepted {
		mem.terminations++
	}
	if asked {
		mem.terminate.extend(refusal, r.timing)
	}
	return nil
}

// confirmAbsence asks for a recorded VM that the list lacks, since a list also omits what the user may not see.
func (r *machineReconciler) confirmAbsence(ctx context.Context, m *infrav1.OpenNebulaMachine, v view) finding {
	id, mem := *recordedID(m), r.memories.of(m)
	err := mem.confirm.try(r.timing, func() error {
		switch vm, err := v.ReadVM(ctx, id); {
		case one.KindOf(err) == one.NotFound, err == nil && vm.Phase() == one.Done:
			return nil
		case one.KindOf(err) == one.Forbidden, err == nil:
			return progress.Waitf(infrav1.VMNotOwnedReason,
				"VM %d may still exist, but the connection's user no longer sees it; give it back to that user", id)
		default:
			return r.explain(fmt.Sprintf("cannot read VM %d", id), err)
		}
	})
	if err != nil {
		return finding{outcome: err, blind: true}
	}
	ctrl.LoggerFrom(ctx).Info("The VM is gone", "vmID", id)
	mem.gone = true
	return finding{gone: true, released: apiobject.IsDeleting(m)}
}
