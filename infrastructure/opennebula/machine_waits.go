package opennebula

import (
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// interim is a wait of moments that has learned nothing new, so it leaves the Ready condition as it is.
func (t Timing) interim() *progress.Wait {
	return progress.Waitf(shared.ConnectingReason, "waiting for OpenNebula's answer").RetryAfter(t.BusyPoll / 4)
}

func (r *machineReconciler) interim() *progress.Wait { return r.timing.interim() }

func (r *machineReconciler) explain(what string, err error) *progress.Wait {
	return r.timing.explain(what, err)
}

func isInterim(wait *progress.Wait) bool {
	return wait != nil && wait.Reason == shared.ConnectingReason
}

// remedies gives each kind of failed call its reason and its way out.
var remedies = map[one.ErrorKind]struct{ reason, advice string }{
	one.Unanswered:      {shared.UnreachableReason, "trying again"},
	one.NotSent:         {shared.UnreachableReason, "trying again"},
	one.Unauthenticated: {shared.AuthenticationFailedReason, "correct the credential in the connection's Secret"},
	one.Forbidden:       {infrav1.NotAuthorizedReason, "grant the user that right, or unlock the object if it is locked"},
	one.NotFound:        {infrav1.ReferenceNotFoundReason, "create it, share it with the user, or correct the reference"},
	one.Ambiguous:       {infrav1.AmbiguousReferenceReason, "refer to one by id"},
	one.QuotaExceeded:   {infrav1.QuotaExceededReason, "raise the quota or free some of it"},
	one.NoLease:         {infrav1.NoFreeLeaseReason, "free or add addresses in that network"},
}

// explain turns a failed call into a wait that quotes OpenNebula.
func (t Timing) explain(what string, err error) *progress.Wait {
	if one.KindOf(err) == one.Busy {
		return t.interim()
	}
	if remedy, known := remedies[one.KindOf(err)]; known {
		return progress.Waitf(remedy.reason, "%s: %v; %s", what, err, remedy.advice)
	}
	return progress.Waitf(infrav1.RequestRefusedReason, "%s: %v", what, err)
}

// explainCreate knows that OpenNebula words a full network, a taken address and one outside its ranges alike.
func (r *machineReconciler) explainCreate(m *infrav1.OpenNebulaMachine, refusal error) *progress.Wait {
	wait := r.explain("cannot create the VM", refusal)
	switch fixed := fixedAddress(m.Spec.OpenNebulaMachineSettings); {
	case one.KindOf(refusal) != one.NoLease:
	case fixed != "":
		wait.Message += "; a fixed address such as " + fixed + " must lie in its ranges, and serves one machine at a time"
	case slices.ContainsFunc(m.Spec.Networks, func(nic infrav1.OpenNebulaNetworkInterface) bool { return len(nic.AddressesFromPools) > 0 }):
		wait.Message += "; an address from a pool must lie in its ranges, and be leased to no other VM"
	}
	return wait
}

// notRunning says why a VM is not ready, or returns nil if it runs.
func notRunning(vm one.VM) *progress.Wait {
	switch phase := vm.Phase(); {
	case phase == one.Running:
		return nil
	case phase == one.Queued && vm.Complaint() != "":
		return progress.Waitf(infrav1.VMUnschedulableReason, "%s", describe(vm))
	case phase == one.Queued || phase == one.Starting:
		return progress.Waitf(infrav1.VMStartingReason, "%s", describe(vm))
	case phase == one.Failed:
		return progress.Waitf(infrav1.VMFailedReason, "%s; have an OpenNebula administrator recover it, or delete the Machine", describe(vm))
	case phase == one.Halted:
		return progress.Waitf(infrav1.VMNotRunningReason, "%s; start it in OpenNebula, or delete the Machine", describe(vm))
	default:
		return progress.Waitf(infrav1.VMNotRunningReason, "%s", describe(vm))
	}
}

func describe(vm one.VM) string {
	if complaint := vm.Complaint(); complaint != "" {
		return fmt.Sprintf("VM %d is %s: %s", vm.ID, vm.State, complaint)
	}
	return fmt.Sprintf("VM %d is %s", vm.ID, vm.State)
}

func terminating(vm one.VM, repeatedly bool) *progress.Wait {
	if repeatedly {
		return progress.Waitf(infrav1.VMTerminatingReason,
			"%s; OpenNebula accepts terminating it but does not finish, so see the VM's log and its host", describe(vm))
	}
	if vm.IsBackingUp() {
		return progress.Waitf(infrav1.VMTerminatingReason, "%s; it cannot be terminated until its backup ends or is cancelled", describe(vm))
	}
	return progress.Waitf(infrav1.VMTerminatingReason, "%s; waiting until it is DONE", describe(vm))
}

// created leaves it to the next list to tell the VM's state, which saves a write, unless Ready still shows a failure.
func (t Timing) created(m *infrav1.OpenNebulaMachine, id int) *progress.Wait {
	if conditions.GetReason(m, clusterv1.ReadyCondition) == clusterv1.WaitingForBootstrapDataReason {
		return t.interim()
	}
	return progress.Waitf(infrav1.VMStartingReason, "VM %d was created", id)
}

func awaitBootstrapData() *progress.Wait {
	return progress.Waitf(clusterv1.WaitingForBootstrapDataReason, "waiting for the Machine's bootstrap data")
}

func ownerDeleting() *progress.Wait {
	return progress.Waitf(clusterv1.DeletingReason, "the Machine or its Cluster is being deleted, so no VM is created")
}

func createUnconfirmed() *progress.Wait {
	return progress.Waitf(infrav1.CreateUnconfirmedReason, "the call to create the VM got no answer; waiting to see whether the VM appears")
}

func vmGone(m *infrav1.OpenNebulaMachine) *progress.Wait {
	return progress.Waitf(infrav1.VMGoneReason, "the VM %s was destroyed and is not made again; delete the Machine to replace it", m.Spec.ProviderID)
}

func notOwned(m *infrav1.OpenNebulaMachine) *progress.Wait {
	return progress.Waitf(infrav1.VMNotOwnedReason,
		"the VM %s lacks this machine's mark and is left alone; if it is this machine's, add %s to its LABELS", m.Spec.ProviderID, markOf(m))
}

func madeElsewhere(m *infrav1.OpenNebulaMachine, inventory *one.Inventory) *progress.Wait {
	return progress.Waitf(shared.InstallationChangedReason,
		"the VM was made on %q, but the connection now reaches %q, which does not show it; restore the connection, or remove this object's annotation %s to give the VM up",
		m.Annotations[shared.InstallationAnnotation], inventory.Installation, shared.InstallationAnnotation)
}
