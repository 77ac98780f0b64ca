package opennebula

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// adopting reports whether the machine is to take over a VM, and has yet to see its own mark on it.
func adopting(m *infrav1.OpenNebulaMachine) bool {
	return m.Spec.Adopt != nil && !metav1.HasAnnotation(m.ObjectMeta, shared.InstallationAnnotation)
}

// uuidOf returns the SMBIOS UUID of the machine's VM.
func uuidOf(m *infrav1.OpenNebulaMachine) string {
	if m.Spec.Adopt != nil {
		return m.Spec.Adopt.UUID
	}
	return ownership.UUID(m, m.Spec.OwnerID)
}

// adopt puts the machine's mark on its VM, but only after the control plane has hooked the Machine: from
// then on, deleting it takes the node out of its cluster before the VM is destroyed.
func (r *machineReconciler) adopt(ctx context.Context, m *infrav1.OpenNebulaMachine, owners owners, v view) finding {
	mem := r.memories.of(m)
	hooked := owners.machine != nil && owners.machine.Annotations[controlplanev1.MemberHook] == m.Spec.Adopt.UUID
	switch {
	case !v.inventory.Began.After(mem.touchedAt):
		v.PollWithin(0)
		return finding{outcome: r.interim()}
	case apiobject.IsDeleting(m):
		return r.adoptToDestroy(ctx, m, hooked, v)
	case !hooked:
		return finding{outcome: progress.Waitf(shared.AdoptionPendingReason,
			"the VM is taken over after the Omni cluster; the OmniControlPlane's Adopted condition says more")}
	}
	return finding{outcome: mem.create.try(r.timing, func() error { return r.markVM(ctx, m, v) })}
}

// adoptToDestroy marks the VM of a machine that was deleted after its cluster was taken over, so that the VM
// goes with it. Before the takeover, or if it is not the VM that was found, the VM is left alone.
func (r *machineReconciler) adoptToDestroy(ctx context.Context, m *infrav1.OpenNebulaMachine, hooked bool, v view) finding {
	if !hooked {
		if stays, err := r.leftAlone(ctx, m); stays || err != nil {
			return finding{outcome: err, released: stays, vmStays: stays}
		}
	}
	err := r.memories.of(m).create.try(r.timing, func() error { return r.markVM(ctx, m, v) })
	if wait := progress.AsWait(err); wait != nil && (wait.Reason == shared.AdoptionRefusedReason || wait.Reason == infrav1.ReferenceNotFoundReason) {
		return finding{released: true, vmStays: true}
	}
	return finding{outcome: err}
}

// leftAlone reports whether a deleted machine's VM is to stay, whatever OpenNebula would say of it. That cannot
// be taken back, so the API server is asked.
func (r *machineReconciler) leftAlone(ctx context.Context, m *infrav1.OpenNebulaMachine) (bool, error) {
	owners, err := ownersOf(ctx, r.live, m)
	if err != nil {
		return false, err
	}
	if wait := awaitLeaving(owners.machine); wait != nil {
		return false, wait
	}
	controlPlane, err := r.controlPlaneOf(ctx, owners.cluster)
	return err == nil && !mayDestroyAdopted(m.Spec.Adopt.UUID, owners, controlPlane), err
}

// mayDestroyAdopted needs the control plane's word that the node has left. Only a Machine that was deleted
// before it could be hooked goes without, and not if that would take a member from a live etcd.
func mayDestroyAdopted(uuid string, owners owners, controlPlane *controlplanev1.OmniControlPlane) bool {
	machine := owners.machine
	switch {
	case machine == nil || !apiobject.IsDeleting(machine) || metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.MemberHook):
		return false
	case machine.Annotations[controlplanev1.LeftAnnotation] == uuid:
		return true
	case controlPlane == nil || (util.IsControlPlaneMachine(machine) && !apiobject.IsDeleting(owners.cluster)):
		return false
	}
	member := controlPlane.Spec.Adopt.Member(machine.Name)
	return member != nil && member.ID == uuid &&
		controlPlane.Annotations[controlplanev1.ClusterUUIDAnnotation] == controlPlane.Spec.Adopt.ClusterUUID &&
		conditions.GetReason(controlPlane, controlplanev1.AdoptedCondition) != shared.AdoptionRefusedReason
}

// controlPlaneOf asks the API server. It returns nil if there is no Cluster, or no OmniControlPlane in it.
func (r *machineReconciler) controlPlaneOf(ctx context.Context, cluster *clusterv1.Cluster) (*controlplanev1.OmniControlPlane, error) {
	if cluster == nil || controlplanev1.NameOfOmniControlPlane(cluster) == "" {
		return nil, nil
	}
	var list controlplanev1.OmniControlPlaneList
	err := r.live.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingFields{metav1.ObjectNameField: cluster.Spec.ControlPlaneRef.Name})
	if err != nil && !unserved(err) {
		return nil, fmt.Errorf("reading the OmniControlPlane: %w", err)
	}
	if len(list.Items) == 0 {
		return nil, nil
	}
	return &list.Items[0], nil
}

func (r *machineReconciler) markVM(ctx context.Context, m *infrav1.OpenNebulaMachine, v view) error {
	id := *recordedID(m)
	vm, err := v.ReadVMDetails(ctx, id)
	if err != nil {
		return r.explain(fmt.Sprintf("cannot read VM %d", id), err)
	}
	labels, err := adoptedLabels(vm, *m.Spec.Adopt, markOf(m))
	if err != nil {
		return err
	}
	err = v.SetLabels(ctx, id, labels)
	r.memories.of(m).touchedAt = time.Now()
	v.PollWithin(0)
	if err != nil {
		return r.explain(fmt.Sprintf("cannot mark VM %d", id), err)
	}
	ctrl.LoggerFrom(ctx).Info("Took over the VM", "vmID", id)
	return r.interim()
}

// adoptedLabels returns the VM's labels with the mark in place of the old one, if it is the VM as it was found.
func adoptedLabels(vm one.VMDetails, found infrav1.VMAdoption, mark string) ([]string, error) {
	labels := one.SplitLabels(vm.Labels)
	someoneElses := func(label string) bool {
		return ownership.IsMark(label) && label != string(found.Mark) && label != mark
	}
	switch {
	case vm.UUID() != found.UUID:
		return nil, progress.Waitf(shared.AdoptionRefusedReason, "VM %d has the UUID %q, not %s, and is left alone", vm.ID, vm.UUID(), found.UUID)
	case vm.Phase() == one.Done:
		return nil, progress.Waitf(shared.AdoptionRefusedReason, "VM %d was destroyed; delete the Machine", vm.ID)
	case slices.ContainsFunc(labels, someoneElses):
		return nil, progress.Waitf(shared.AdoptionRefusedReason, "VM %d has another mark than spec.adopt.mark, and is left alone", vm.ID)
	}
	return append(slices.DeleteFunc(labels, ownership.IsMark), mark), nil
}
