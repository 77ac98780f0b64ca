package omnicontrolplane

import (
	"context"
	"fmt"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/omni"
)

// disksOnLeaving asks Omni itself about a leased machine that no cluster has. That alone proves no wipe:
// whoever removes a machine from Omni ends its membership too.
func disksOnLeaving(ctx context.Context, session *omni.Session, step membership.Step, machine *clusterv1.Machine) (infrav1.DiskState, error) {
	m := step.Machine
	if step.Action != membership.Release || !m.Hooked || m.HeldBy != "" || infrav1.DisksOf(machine) == infrav1.DisksUnwiped {
		return infrav1.DisksUnwiped, nil
	}
	status, err := safe.StateGetByID[*omnires.MachineStatus](ctx, session.State, m.ID)
	var link *siderolink.Link
	if err == nil {
		link, err = safe.StateGetByID[*siderolink.Link](ctx, session.State, m.ID)
	}
	switch {
	case state.IsNotFoundError(err):
		return infrav1.DisksUnwiped, nil
	case err != nil:
		return "", fmt.Errorf("looking up machine %s in Omni: %s", m.ID, omni.Words(err))
	case omni.TearingDown(link):
		return infrav1.DisksUnwiped, nil
	case status.TypedSpec().Value.GetMaintenance():
		return infrav1.DisksWiped, nil
	case m.Maintenance || (!m.Connected && status.TypedSpec().Value.GetConnected()):
		// The step was chosen on a status that no longer holds.
		return "", syncing()
	default:
		return infrav1.DisksUnwiped, nil
	}
}

// patchRelease locks the write for a leased machine, so that a stale Machine never overturns a verdict.
func (r *reconciler) patchRelease(ctx context.Context, m membership.Machine, before, released *clusterv1.Machine) error {
	if m.Leased {
		return r.patchLocked(ctx, before, released)
	}
	return r.client.Patch(ctx, released, client.MergeFrom(before))
}

// markUnwiped comes before a wipe is given up, so that nothing the machine reports afterwards passes for one.
func (r *reconciler) markUnwiped(ctx context.Context, p *pass, m membership.Machine) error {
	machine := p.objects.machines[m.Name]
	if machine == nil || !m.Leased {
		return nil
	}
	return r.annotate(ctx, machine, infrav1.DisksAnnotation, string(infrav1.DisksUnwiped))
}
