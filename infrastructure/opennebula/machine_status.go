package opennebula

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// setMachineStatus changes only what the pass has learned something about. The Machine may be nil.
func setMachineStatus(m *infrav1.OpenNebulaMachine, machine *clusterv1.Machine, found finding) {
	gone := found.gone || (isGone(m) && found.vm == nil)
	m.Status.Identity = &infrav1.MachineIdentity{UUID: uuidOf(m), Disposable: !adopting(m), Gone: gone}

	// A move drops status, but the Machine remembers that this VM has run.
	ranBefore := machine != nil && m.Spec.ProviderID != "" && machine.Spec.ProviderID == m.Spec.ProviderID
	if ranBefore || (found.vm != nil && found.vm.Phase() == one.Running) {
		m.Status.Initialization.Provisioned = new(true)
	}
	switch {
	case gone:
		m.Status.VMState, m.Status.Addresses = "DONE", nil
	case found.vm != nil:
		m.Status.VMState, m.Status.Addresses = found.vm.String(), addresses(ownership.OwnerName(m, "Machine"), *found.vm)
	}

	switch wait := progress.AsWait(found.outcome); {
	case gone && !apiobject.IsDeleting(m):
		reportReady(m, "", vmGone(m))
	case found.blind && wait != nil && !isInterim(wait) && m.Spec.ProviderID != "" && !apiobject.IsDeleting(m):
		conditions.Set(m, metav1.Condition{
			Type: clusterv1.ReadyCondition, Status: metav1.ConditionUnknown, Reason: wait.Reason, Message: progress.Shorten(wait.Message),
		})
	default:
		reportReady(m, infrav1.VMRunningReason, found.outcome)
	}
}

// reportReady keeps an existing condition through an interim wait, so that a restart rewrites nothing.
func reportReady(obj conditions.Setter, readyReason string, outcome error) {
	if !isInterim(progress.AsWait(outcome)) || !conditions.Has(obj, clusterv1.ReadyCondition) {
		progress.Report(obj, clusterv1.ReadyCondition, readyReason, outcome)
	}
}

func isGone(m *infrav1.OpenNebulaMachine) bool {
	return m.Status.Identity != nil && m.Status.Identity.Gone
}

func addresses(machineName string, vm one.VM) []clusterv1.MachineAddress {
	var all []clusterv1.MachineAddress
	add := func(kind clusterv1.MachineAddressType, values ...string) {
		for _, value := range values {
			if value != "" {
				all = append(all, clusterv1.MachineAddress{Type: kind, Address: value})
			}
		}
	}
	for _, nic := range vm.NICs {
		add(clusterv1.MachineInternalIP, nic.IP, nic.IP6, nic.IP6Global, nic.IP6ULA)
		add(clusterv1.MachineExternalIP, nic.ExternalIP)
	}
	add(clusterv1.MachineHostName, hostname(machineName))
	return all
}
