package omnicontrolplane

import (
	"context"
	"errors"
	"fmt"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	corev1 "k8s.io/api/core/v1"

	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/progress"
)

// unregisterUnwipeable ends the wipes that deletePolicy.destroyMachines, or a Machine's annotation, gives up on.
func (r *reconciler) unregisterUnwipeable(ctx context.Context, p *pass, session *omni.Session) error {
	var failures error
	for _, step := range p.steps {
		if step.Action != membership.Unregister || !step.Machine.Registered {
			continue
		}
		if err := r.unregister(ctx, p, session, step.Machine); err != nil && !state.IsNotFoundError(err) {
			failures = errors.Join(failures, fmt.Errorf("removing machine %s from Omni: %s", step.Machine.ID, omni.Words(err)))
		}
	}
	return failures
}

// unregister tears down a machine's Link, if Omni itself confirms that it is ours and cannot be wiped.
func (r *reconciler) unregister(ctx context.Context, p *pass, session *omni.Session, m membership.Machine) error {
	link, err := session.State.Get(ctx, siderolink.NewLink(m.ID, nil).Metadata())
	if err != nil || omni.TearingDown(link) {
		return err
	}
	status, err := safe.StateGetByID[*omnires.MachineStatus](ctx, session.State, m.ID)
	if err != nil || status.TypedSpec().Value.GetConnected() {
		return err
	}
	if holder, err := session.Holder(ctx, m.ID); err != nil || holder != p.owner.Cluster {
		return err
	}
	if err := r.permit(ctx, p, []omnitemplate.Change{{Verb: omnitemplate.Teardown, Resource: link}}); err != nil {
		return progress.IgnoreWait(err)
	}
	if err := r.markUnwiped(ctx, p, m); err != nil {
		return err
	}
	if _, err := session.State.Teardown(ctx, link.Metadata()); err != nil {
		return err
	}
	r.events.Eventf(p.controlPlane, nil, corev1.EventTypeWarning, "MachineNotWiped", "Unregister",
		"Removed Machine %s (%s) from Omni without a wipe; its disks keep their data", m.Name, m.ID)
	return nil
}
