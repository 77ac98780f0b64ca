package omniconfig

import (
	"context"
	"fmt"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// awaitsVerdict reports whether a leased machine has never been the control plane's to answer for.
func awaitsVerdict(config *bootstrapv1.OmniConfig, machine *clusterv1.Machine) bool {
	return config.Status.Machine.Leased && infrav1.DisksOf(machine) == infrav1.DisksUnknown &&
		!metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.MemberHook) && !machine.Status.NodeRef.IsDefined()
}

// vouch lifts the hook from a leased machine that is deleted before it joined, and says what is on its disks.
func (r *reconciler) vouch(ctx context.Context, config *bootstrapv1.OmniConfig, machine *clusterv1.Machine) error {
	orphaning, err := ownership.Orphaning(ctx, r.live, config)
	if err != nil {
		return err
	}
	vouched := machine.DeepCopy()
	delete(vouched.Annotations, bootstrapv1.IdentityHook)
	if !orphaning {
		disks, err := r.disksOfOutsider(ctx, config, machine)
		if err != nil {
			return err
		}
		vouched.Annotations[infrav1.DisksAnnotation] = string(disks)
	}
	// The lock proves that the control plane had not taken the machine on.
	return client.IgnoreNotFound(r.client.Patch(ctx, vouched, apiobject.LockedTo(machine)))
}

// disksOfOutsider waits while a cluster has the machine, as when a machine class took it: the infrastructure would switch it off.
func (r *reconciler) disksOfOutsider(ctx context.Context, config *bootstrapv1.OmniConfig, machine *clusterv1.Machine) (infrav1.DiskState, error) {
	if config.Status.DataSecretName == "" && machine.Spec.Bootstrap.DataSecretName == nil {
		return infrav1.DisksUntouched, nil
	}
	session, err := r.session(ctx, config)
	if err != nil {
		return "", err
	}
	ids, err := r.candidates(ctx, config, session)
	if err != nil {
		return "", err
	}
	disks := infrav1.DisksUntouched
	for _, id := range ids {
		holder, err := session.Holder(ctx, id)
		if err != nil {
			return "", err
		}
		if holder != "" {
			return "", progress.Waitf(bootstrapv1.MachineInUseReason,
				"cluster %s has machine %s in Omni; Machine %s stays until it is freed there", holder, id, machine.Name).RetryAfter(lookAgain)
		}
		if mayHoldData(omni.Get[*omnires.MachineStatus](session, id), id == config.Status.Machine.ID) {
			disks = infrav1.DisksUnwiped
		}
	}
	return disks, nil
}

// mayHoldData takes a nil status for a machine that Omni has forgotten. One that was matched has booted, and
// may have been installed since; any other record that is not connected is of an earlier life.
func mayHoldData(status *omnires.MachineStatus, matched bool) bool {
	if status == nil {
		return matched
	}
	spec := status.TypedSpec().Value
	return !spec.GetMaintenance() && (matched || spec.GetConnected())
}

// candidates are all the machines in Omni that the infrastructure machine may be.
func (r *reconciler) candidates(ctx context.Context, config *bootstrapv1.OmniConfig, session *omni.Session) ([]string, error) {
	record := config.Status.Machine
	if record.ID != "" {
		return []string{record.ID}, nil
	}
	obj, err := r.readInfrastructure(ctx, config.Namespace, record.InfrastructureRef)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	var infrastructure infrastructureMachine
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &infrastructure)
	return session.MachinesWithMAC(infrastructure.Status.Identity.MACAddresses), err
}

// endLease unregisters a machine that is back in its pool, where no machine class must find it. Its next
// user may have it already, which the cache is not trusted to know.
func (r *reconciler) endLease(ctx context.Context, config *bootstrapv1.OmniConfig, controlPlane *controlplanev1.OmniControlPlane, session *omni.Session) error {
	id := config.Status.Machine.ID
	node, err := safe.StateGetByID[*omnires.MachineSetNode](ctx, session.State, id)
	switch {
	case state.IsNotFoundError(err) || (err == nil && standsFor(node, config, controlPlane)):
		return r.unregister(ctx, config, controlPlane, session)
	case err != nil:
		return fmt.Errorf("looking up machine %s in Omni: %s", id, omni.Words(err))
	}
	if _, managed := node.Metadata().Annotations().Get(omnitemplate.MachineAnnotation); !managed {
		r.events.Eventf(config, nil, corev1.EventTypeWarning, "MachineTaken", "Unregister",
			"Cluster %s took machine %s in Omni as it went back to its pool, where it is switched off; remove it from that cluster", omni.ClusterOf(node), id)
	}
	return nil
}
