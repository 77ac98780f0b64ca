package omni

import (
	"context"
	"fmt"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// finalize returns nil once the machine's host is wiped and no host carries its mark.
func (r *machineReconciler) finalize(ctx context.Context, m *infrav1.OmniMachine, above owners) error {
	if orphaning, err := ownership.Orphaning(ctx, r.live, m); orphaning || err != nil {
		return err
	}
	if machine := above.machine; machine != nil && (!apiobject.IsDeleting(machine) || machine.Annotations[controlplanev1.MemberHook] != "") {
		return progress.Waitf(infrav1.HostInUseReason, "the OmniMachine is being deleted, and stays until Machine %s is deleted and out of the cluster", machine.Name)
	}
	if m.Spec.OwnerID == "" || m.ConnectionName() == "" {
		return nil
	}
	session, err := r.pool.For(ctx, m)
	if err != nil {
		return err
	}
	// Omni itself is asked: the cache may lack a reservation whose reply was lost.
	marked, err := session.List(ctx, omni.KindOf[*omnires.MachineLabels](), state.WithLabelQuery(resource.LabelEqual(omnitemplate.OwnerLabel, markOf(m))))
	if err != nil {
		return fmt.Errorf("looking for the reserved host in Omni: %s", omni.Words(err))
	}
	for _, labels := range marked.Items {
		if err := awaitWipe(ctx, session, viewpointOf(m, above), labels.Metadata().ID()); err != nil {
			return err
		}
		if err := unmark(ctx, session, labels); err != nil {
			return err
		}
	}
	return nil
}

// awaitWipe returns nil unless the host still holds what it was given for this machine. Normally the control
// plane's hook has seen to that; a Machine whose finalizers were stripped has no hook.
func awaitWipe(ctx context.Context, session *omni.Session, v viewpoint, id string) error {
	holder, err := session.Holder(ctx, id)
	if err != nil || holder == "" || holder != v.owner.Cluster {
		return err
	}
	if node := omni.Get[*omnires.MachineSetNode](session, id); node != nil && !v.see(session, id).member {
		return nil
	}
	if cluster := omni.Get[*omnires.Cluster](session, holder); cluster != nil && !v.owner.Owns(cluster) {
		// An adoption was given up half way, and the host stays in its cluster.
		return nil
	}
	return progress.Waitf(infrav1.HostInUseReason, "waiting for host %s to leave cluster %s and be wiped", id, holder).RetryAfter(time.Minute)
}
