package omniconfig

import (
	"context"
	"fmt"

	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// finalize lets the OmniConfig go once nothing of its machine is left to do in Omni.
func (r *reconciler) finalize(ctx context.Context, config *bootstrapv1.OmniConfig, around relatives) error {
	if err := awaitMachine(config, around.machine); err != nil {
		return err
	}
	orphaning, err := ownership.Orphaning(ctx, r.live, config)
	if err != nil {
		return err
	}
	if record := config.Status.Machine; !orphaning && record.ID != "" && config.ConnectionName() != "" {
		session, err := r.session(ctx, config)
		if err != nil {
			return err
		}
		if err := awaitRemoval(ctx, config, around, session); err != nil {
			return err
		}
		switch {
		case record.Disposable:
			err = r.unregister(ctx, config, around.controlPlane, session)
		case record.Leased:
			err = r.endLease(ctx, config, around.controlPlane, session)
		}
		if err != nil {
			return err
		}
	}
	controllerutil.RemoveFinalizer(config, bootstrapv1.OmniConfigFinalizer)
	return nil
}

// awaitMachine keeps an OmniConfig that was deleted out of turn from taking a node along undrained, and a
// machine from being unregistered while it runs, as it would register again.
func awaitMachine(config *bootstrapv1.OmniConfig, machine *clusterv1.Machine) error {
	switch record := config.Status.Machine; {
	case machine != nil && machine.DeletionTimestamp.IsZero():
		return progress.Waitf(bootstrapv1.MachineInUseReason, "the OmniConfig is being deleted, and stays until Machine %s is too", machine.Name)
	case machine != nil && (machine.Annotations[controlplanev1.MemberHook] != "" || machine.Annotations[bootstrapv1.IdentityHook] != ""):
		return progress.Waitf(bootstrapv1.MachineInUseReason, "waiting for Machine %s to leave the Omni cluster", machine.Name)
	case record.Disposable && !record.Gone:
		return progress.Waitf(bootstrapv1.MachineInUseReason, "waiting for %s %s to be destroyed", record.InfrastructureRef.Kind, record.InfrastructureRef.Name)
	case record.Leased && !record.Gone:
		return progress.Waitf(bootstrapv1.MachineInUseReason, "waiting for %s %s to return its machine", record.InfrastructureRef.Kind, record.InfrastructureRef.Name)
	default:
		return nil
	}
}

// awaitRemoval leaves it to the control plane to take a member out, as only it can judge etcd's quorum.
// Once it is deleting the whole cluster, a dead machine must be unregistered for that to end.
func awaitRemoval(ctx context.Context, config *bootstrapv1.OmniConfig, around relatives, session *omni.Session) error {
	node := omni.Get[*omnires.MachineSetNode](session, config.Status.Machine.ID)
	if node == nil || !standsFor(node, config, around.controlPlane) || around.controlPlane == nil || !around.controlPlane.DeletionTimestamp.IsZero() {
		return nil
	}
	if halfWay, err := adoptedHalfWay(ctx, around.controlPlane, session); halfWay || err != nil {
		return err
	}
	return progress.Waitf(bootstrapv1.MachineInUseReason,
		"waiting for OmniControlPlane %s to remove the machine from the Omni cluster", around.controlPlane.Name)
}

// adoptedHalfWay reports whether an adoption has yet to mark the cluster, until when the control plane removes no node.
func adoptedHalfWay(ctx context.Context, controlPlane *controlplanev1.OmniControlPlane, session *omni.Session) (bool, error) {
	if controlPlane.Spec.Adopt == nil || controlPlane.Annotations[controlplanev1.ClusterUUIDAnnotation] != "" {
		return false, nil
	}
	cluster, err := session.State.Get(ctx, omnires.NewCluster(controlPlane.Spec.OmniClusterName).Metadata())
	if err != nil {
		return false, fmt.Errorf("looking up cluster %s in Omni: %s", controlPlane.Spec.OmniClusterName, omni.Words(err))
	}
	return !omnitemplate.OwnerOf(controlPlane).Owns(cluster), nil
}

// standsFor reports whether a node was made for the OmniConfig's Machine. The cluster's name is not proof of that,
// and after an adoption elsewhere neither is the Machine's. The control plane may be nil.
func standsFor(node *omnires.MachineSetNode, config *bootstrapv1.OmniConfig, controlPlane *controlplanev1.OmniControlPlane) bool {
	if controlPlane != nil && !omnitemplate.OwnerOf(controlPlane).Owns(node) {
		return false
	}
	machine, _ := node.Metadata().Annotations().Get(omnitemplate.MachineAnnotation)
	return omni.ClusterOf(node) == config.Status.OmniClusterName && machine == machineNameOf(config)
}

// unregister tears down a destroyed machine's Link. That also ends a wipe that could never finish.
func (r *reconciler) unregister(ctx context.Context, config *bootstrapv1.OmniConfig, controlPlane *controlplanev1.OmniControlPlane, session *omni.Session) error {
	id := config.Status.Machine.ID
	removing := progress.Waitf(bootstrapv1.UnregisteringReason, "waiting for Omni to remove machine %s", id)
	if link := omni.Get[*siderolink.Link](session, id); link != nil && omni.TearingDown(link) {
		return removing
	}
	if node := omni.Get[*omnires.MachineSetNode](session, id); node != nil && !standsFor(node, config, controlPlane) {
		ctrl.LoggerFrom(ctx).Info("Leaving the machine registered, as someone else has it", "omniMachine", id, "omniCluster", omni.ClusterOf(node))
		return nil
	}
	holder, err := session.Holder(ctx, id)
	if err != nil {
		return err
	}
	if holder != "" && holder != config.Status.OmniClusterName {
		ctrl.LoggerFrom(ctx).Info("Leaving the machine registered, as another cluster has it", "omniMachine", id, "omniCluster", holder)
		return nil
	}
	_, err = session.State.Teardown(ctx, siderolink.NewLink(id, nil).Metadata())
	switch {
	case err == nil:
		return removing.RetryAfter(lookAgain)
	case state.IsNotFoundError(err):
		return nil
	default:
		return fmt.Errorf("removing machine %s from Omni: %s", id, omni.Words(err))
	}
}
