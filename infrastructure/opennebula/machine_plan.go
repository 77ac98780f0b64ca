package opennebula

import (
	"slices"

	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
)

// situation is all that decides what happens to a machine's VMs.
type situation struct {
	inventory *one.Inventory
	mark      string
	// recordedID is the VM in the machine's providerID, if any.
	recordedID *int
	deleting   bool
	// current is true if the list began after the machine's VMs were last acted on.
	current bool
	// createInDoubt is true while a create that got no answer may still take effect.
	createInDoubt bool
	// elsewhere is true if the VM was made on another installation, or by another user, than the list is from.
	elsewhere bool
	// gone is true once the recorded VM has been confirmed destroyed.
	gone bool
}

type action string

const (
	awaitList      action = "await a newer list"
	awaitCreate    action = "await the outcome of a create"
	createVM       action = "create the VM"
	recordVM       action = "record the VM"
	reportVM       action = "report the VM's state"
	confirmAbsence action = "ask for the VM that the list lacks"
	reportGone     action = "report the VM gone"
	reportNotOwned action = "report a VM without the mark"
	reportMoved    action = "report another installation"
	terminateVMs   action = "terminate"
	release        action = "remove the finalizer"
)

type plan struct {
	action action
	// vm is the machine's VM, for the actions that concern one in the list.
	vm *one.VM
	// doomed are VMs with the machine's mark that must go: duplicates, or all once it is being deleted.
	doomed []one.VM
}

func decide(s situation) plan {
	marked := s.inventory.Labelled(s.mark)
	if s.recordedID == nil {
		return decideUnrecorded(s, marked)
	}
	if s.deleting && len(marked) > 0 {
		if !s.current {
			return plan{action: awaitList}
		}
		return plan{action: terminateVMs, vm: &marked[0], doomed: marked}
	}
	vm, listed := s.inventory.VM(*s.recordedID)
	if listed && vm.HasLabel(s.mark) {
		p := plan{action: reportVM, vm: &vm}
		if s.current {
			p.doomed = slices.DeleteFunc(marked, func(other one.VM) bool { return other.ID == vm.ID })
		}
		return p
	}
	return decideMissing(s, vm, listed)
}

// decideUnrecorded handles a machine whose providerID is not set.
func decideUnrecorded(s situation, marked []one.VM) plan {
	switch {
	case len(marked) > 0:
		return plan{action: recordVM, vm: &marked[0]}
	case !s.current:
		return plan{action: awaitList}
	case s.elsewhere:
		return plan{action: reportMoved}
	case s.createInDoubt:
		return plan{action: awaitCreate}
	case s.deleting:
		return plan{action: release}
	default:
		return plan{action: createVM}
	}
}

// decideMissing handles a recorded VM that the list lacks, or shows without the mark.
func decideMissing(s situation, vm one.VM, listed bool) plan {
	switch {
	case s.gone && !s.deleting:
		return plan{action: reportGone}
	case !s.current:
		return plan{action: awaitList}
	case s.gone:
		return plan{action: release}
	case s.elsewhere:
		return plan{action: reportMoved}
	case !listed:
		return plan{action: confirmAbsence}
	case s.deleting && slices.ContainsFunc(one.SplitLabels(vm.Labels), ownership.IsMark):
		// Another object answers for that VM, so letting go leaks nothing.
		return plan{action: release}
	default:
		return plan{action: reportNotOwned}
	}
}
