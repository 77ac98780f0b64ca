package opennebula

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// choosingSlot keeps machines that are made at once from seeing the same slot free. No call to OpenNebula runs under it.
var choosingSlot sync.Mutex

// place adds to a rendered request where its VM may run.
func (r *machineReconciler) place(ctx context.Context, v view, m *infrav1.OpenNebulaMachine, owners owners, from sources, request one.VMRequest) (one.VMRequest, error) {
	infra, err := r.declaredPlacement(ctx, owners.cluster)
	if err != nil {
		return request, err
	}
	if name := owners.machine.Spec.FailureDomain; name != "" {
		domain, err := domainNamed(infra.Spec.FailureDomains, name)
		if err != nil {
			return request, err
		}
		requirements, err := withinDomain(requirementsOf(request, from), domain)
		if err != nil {
			return request, err
		}
		request.Attributes = request.Attributes.With("SCHED_REQUIREMENTS", requirements)
	}
	if !util.IsControlPlaneMachine(owners.machine) || !spreads(infra) || annotations.IsExternallyManaged(infra) {
		return request, nil
	}
	membership, err := r.joinGroup(ctx, v.Session, m, owners.machine, infra)
	request.Attributes = request.Attributes.WithVectors("VMGROUP", membership)
	return request, err
}

// requirementsOf returns what the VM would ask of its host, which is the base's unless the request replaces that.
func requirementsOf(request one.VMRequest, from sources) string {
	attributes := request.Attributes
	if from.base != nil {
		attributes = slices.Concat(attributes, from.base.Template)
	}
	// REQUIREMENTS is the older name, which OpenNebula ignores beside the newer.
	return cmp.Or(attributes.Get("SCHED_REQUIREMENTS"), attributes.Get("REQUIREMENTS"))
}

// declaredPlacement returns an empty object for a Cluster on other infrastructure.
func (r *machineReconciler) declaredPlacement(ctx context.Context, cluster *clusterv1.Cluster) (*infrav1.OpenNebulaCluster, error) {
	infra := &infrav1.OpenNebulaCluster{}
	key, ours := openNebulaClusterOf(cluster)
	if !ours {
		return infra, nil
	}
	switch err := r.client.Get(ctx, key, infra); {
	case apierrors.IsNotFound(err):
		return nil, progress.Waitf(clusterv1.WaitingForClusterInfrastructureReadyReason, "OpenNebulaCluster %s does not exist", key.Name)
	case err != nil:
		return nil, fmt.Errorf("reading OpenNebulaCluster %s: %w", key.Name, err)
	}
	return infra, nil
}

// joinGroup returns the VMGROUP attribute of a control-plane machine.
func (r *machineReconciler) joinGroup(ctx context.Context, session *one.Session, m *infrav1.OpenNebulaMachine, machine *clusterv1.Machine, infra *infrav1.OpenNebulaCluster) (one.Template, error) {
	switch {
	case m.ConnectionName() != infra.ConnectionName():
		return nil, progress.Waitf(infrav1.WaitingForVMGroupReason,
			"the VM group belongs to connection %s, and this machine uses %s; use the cluster's, or unset its controlPlaneAntiAffinity",
			infra.ConnectionName(), m.ConnectionName())
	case infra.Annotations[infrav1.VMGroupAnnotation] != groupMade:
		return nil, progress.Waitf(infrav1.WaitingForVMGroupReason, "waiting for OpenNebulaCluster %s to make its VM group; see its Ready condition", infra.Name)
	}
	// The cluster does not look at its group again, so one that was deleted by hand is made anew here.
	group, err := ensureGroup(ctx, session, infra)
	if err != nil {
		return nil, r.timing.explain("cannot use the VM group", err)
	}

	choosingSlot.Lock()
	defer choosingSlot.Unlock()
	members, err := r.groupMembers(ctx, m, machine.Spec.ClusterName, group)
	if err != nil {
		return nil, err
	}
	slot := chooseSlot(members, int(infra.Spec.ControlPlaneAntiAffinity.Hosts), machine.Spec.FailureDomain)
	err = r.save(ctx, m, func() {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, infrav1.HostSlotAnnotation, formatSlot(group, slot))
	})
	return one.Template{}.With("VMGROUP_ID", strconv.Itoa(group)).With("ROLE", roleOf(slot)), err
}

// groupMembers returns the other machines that hold a slot. It asks the API server, as a cache may lack the latest choice.
func (r *machineReconciler) groupMembers(ctx context.Context, m *infrav1.OpenNebulaMachine, cluster string, group int) ([]slotHolder, error) {
	ofCluster := []client.ListOption{client.InNamespace(m.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster}}
	var machines clusterv1.MachineList
	if err := r.live.List(ctx, &machines, append(ofCluster, client.HasLabels{clusterv1.MachineControlPlaneLabel})...); err != nil {
		return nil, fmt.Errorf("listing control-plane Machines: %w", err)
	}
	var members []slotHolder
	for i := range machines.Items {
		machine, other := &machines.Items[i], &infrav1.OpenNebulaMachine{}
		name := machine.Spec.InfrastructureRef.Name
		if err := r.live.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: name}, other); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading OpenNebulaMachine %s: %w", name, err)
		}
		if slot, held := parseSlot(other.Annotations[infrav1.HostSlotAnnotation], group); held && name != m.Name && !isGone(other) {
			members = append(members, holderOf(machine, slot))
		}
	}
	return members, nil
}
