package opennebula

import (
	"fmt"
	"strings"

	"github.com/OpenNebula/one/src/oca/go/src/goca/schemas/vm"
)

// State is a VM's state, and its life-cycle state while it is ACTIVE.
type State struct {
	Main vm.State    `xml:"STATE"`
	LCM  vm.LCMState `xml:"LCM_STATE"`
}

// Phase groups states by what they mean for a machine.
type Phase int

// The phases of a VM.
const (
	// Queued waits for the scheduler.
	Queued Phase = iota
	// Starting is being copied or booted.
	Starting
	// Running runs, though it may be migrating or have an operation under way.
	Running
	// Changing is in an operation that ends by itself, and is not known to run.
	Changing
	// Halted stays off or out of sight until someone acts.
	Halted
	// Failed waits for recovery after a driver's failure.
	Failed
	// Done is destroyed.
	Done
)

// String returns the state as OpenNebula's messages name it.
func (s State) String() string {
	name := s.Main.String()
	switch s.Main {
	case vm.CloningFailure:
		name = "CLONING_FAILURE"
	case vm.Active:
		name = s.LCM.String()
	}
	if name == "" {
		return fmt.Sprintf("STATE_%d_%d", s.Main, s.LCM)
	}
	return name
}

// Phase returns the group that the state belongs to.
func (s State) Phase() Phase {
	switch s.Main {
	case vm.Init, vm.Pending:
		return Queued
	case vm.Cloning:
		return Starting
	case vm.Active:
		return activePhase(s.String())
	case vm.CloningFailure:
		return Failed
	case vm.Done:
		return Done
	default:
		return Halted
	}
}

func activePhase(name string) Phase {
	switch name {
	case "RUNNING", "MIGRATE", "HOTPLUG", "HOTPLUG_NIC", "HOTPLUG_SNAPSHOT", "HOTPLUG_SAVEAS", "HOTPLUG_RESIZE",
		"DISK_SNAPSHOT", "DISK_SNAPSHOT_DELETE", "DISK_RESIZE", "BACKUP":
		return Running
	case "UNKNOWN":
		return Halted
	}
	switch {
	case strings.HasSuffix(name, "_FAILURE"):
		return Failed
	case name == "LCM_INIT" || strings.HasPrefix(name, "PROLOG") || strings.HasPrefix(name, "BOOT"):
		return Starting
	default:
		return Changing
	}
}

// IsBackingUp reports whether a backup of the VM, running or not, is under way.
func (s State) IsBackingUp() bool { return strings.HasPrefix(s.String(), "BACKUP") }

// AcceptsTerminate reports whether terminating is worth asking for now. In the other states OpenNebula
// refuses, or is shutting the VM down already.
func (s State) AcceptsTerminate() bool {
	if s.Main != vm.Active {
		return s.Main != vm.Done
	}
	return s.LCM == vm.Running || s.LCM == vm.Unknown || s.Phase() == Failed
}
