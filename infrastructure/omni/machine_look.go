package omni

import (
	"context"
	"fmt"
	"slices"
	"strings"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// look gathers what the choice of a host rests on. It makes no call to Omni.
func (r *machineReconciler) look(ctx context.Context, m *infrav1.OmniMachine, above owners, remote omni.Lister) (sight, error) {
	v := viewpointOf(m, above)
	s := sight{
		reserved: v.see(remote, m.Spec.ReservedID),
		settled:  settled(m.Spec),
		hooked:   v.see(remote, above.machine.Annotations[controlplanev1.MemberHook]),
		marked:   markedIDs(remote.All(omnires.MachineLabelsType), v.mark),
	}
	if err := r.considerAdoption(ctx, m, v, remote, &s.reserved); err != nil || s.settled {
		return s, err
	}

	pool, invalid := poolOf(m.Spec.OmniMachineSettings, remote)
	if s.pool, s.closed = pool.description, whyClosed(above); invalid != nil {
		s.closed = invalid
	}
	if pool.byLabels {
		vms, err := r.ownVMs(ctx)
		if err != nil {
			return s, err
		}
		pool.ids = slices.DeleteFunc(pool.ids, func(id string) bool { return vms[id] })
		shuffle(pool.ids, v.mark)
	}
	peers := &clusterv1.MachineList{}
	err := r.client.List(ctx, peers, client.InNamespace(m.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: above.cluster.Name}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return s, fmt.Errorf("listing Machines: %w", err)
	}
	for _, id := range pool.ids {
		h := v.see(remote, id)
		if name := predecessorOn(id, peers.Items); name != "" {
			h.unfit = "is not free until Machine " + name + " is gone"
		}
		if err := r.considerAdoption(ctx, m, v, remote, &h); err != nil {
			return s, err
		}
		s.candidates = append(s.candidates, h)
	}
	return s, nil
}

// predecessorOn names a Machine that may have had the host and is still being deleted. Core's last step is to
// delete that Machine's Node by name, which would hit the new Node of a host that had joined again.
func predecessorOn(id string, machines []clusterv1.Machine) string {
	for i := range machines {
		machine := &machines[i]
		if !apiobject.IsDeleting(machine) || !infrav1.IsOmniMachine(machine.Spec.InfrastructureRef) || machine.Spec.ProviderID == "" {
			continue
		}
		// A providerID that the user gave does not tell the host, which can be any once it is out of the cluster.
		had, told := strings.CutPrefix(machine.Spec.ProviderID, infrav1.OmniProviderIDPrefix)
		if had == id || (!told && machine.Annotations[controlplanev1.MemberHook] == "") {
			return machine.Name
		}
	}
	return ""
}

func whyClosed(above owners) *progress.Wait {
	switch {
	case apiobject.IsDeleting(above.machine) || apiobject.IsDeleting(above.cluster):
		return progress.Waitf(clusterv1.DeletingReason, "no host is taken for a Machine that is being deleted")
	case above.controlPlane.Spec.Suspend:
		return progress.Waitf(infrav1.WaitingForControlPlaneReason, "no host is taken while OmniControlPlane %s is suspended", above.controlPlane.Name)
	default:
		return nil
	}
}

// ownVMs returns the IDs of the VMs that this provider makes. Each is free in Omni for a moment before its
// own cluster adds it, and may match anyone's labels.
func (r *machineReconciler) ownVMs(ctx context.Context) (map[string]bool, error) {
	list := &infrav1.OpenNebulaMachineList{}
	if err := r.client.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing OpenNebulaMachines: %w", err)
	}
	ids := make(map[string]bool, len(list.Items))
	for i := range list.Items {
		vm := &list.Items[i]
		ids[ownership.UUID(vm, vm.Spec.OwnerID)] = true
		if vm.Status.Identity != nil {
			ids[strings.ToLower(vm.Status.Identity.UUID)] = true
		}
	}
	return ids, nil
}

// considerAdoption lets a machine take, as it is, the member of its own Omni cluster that machineID names.
// A reservation on such a member is void unless its holder still exists.
func (r *machineReconciler) considerAdoption(ctx context.Context, m *infrav1.OmniMachine, v viewpoint, remote omni.Reader, h *host) error {
	node := omni.Get[*omnires.MachineSetNode](remote, h.id)
	if node == nil || !strings.EqualFold(h.id, m.Spec.MachineID) || h.cluster != v.owner.Cluster || !v.owner.Owns(remote.Get(omnires.ClusterType, h.cluster)) {
		return nil
	}
	if name := machineOn(node); name != v.machine {
		if another, err := exists(ctx, r.live, m.Namespace, name, &clusterv1.Machine{}); another || err != nil {
			return err
		}
	}
	h.adoptable = true
	if h.reservedFor == "" {
		return nil
	}
	others := &infrav1.OmniMachineList{}
	if err := r.live.List(ctx, others, client.InNamespace(m.Namespace)); err != nil {
		return fmt.Errorf("listing OmniMachines: %w", err)
	}
	if !slices.ContainsFunc(others.Items, func(other infrav1.OmniMachine) bool { return markOf(&other) == h.mark }) {
		h.reservedFor = ""
	}
	return nil
}
