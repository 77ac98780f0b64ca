package membership

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// Action is what to do with one machine in this pass.
type Action string

// The actions, in the order of a machine's life.
const (
	// Leave means that nothing about the machine is touched.
	Leave Action = "Leave"
	// Hook puts our pre-terminate hook on the Machine. It comes before the machine is in any template.
	Hook Action = "Hook"
	// Render writes the machine into the template, which adds it to the cluster or keeps it current.
	Render Action = "Render"
	// Remove takes the machine out of its set; Omni then wipes it.
	Remove Action = "Remove"
	// Release takes the hook off a machine that is out of the cluster.
	Release Action = "Release"
	// Abandon takes the hook off a disposable machine that cannot be wiped.
	Abandon Action = "Abandon"
	// Unregister removes from Omni a machine that keeps its disks and cannot be wiped. It is released afterwards.
	Unregister Action = "Unregister"
)

// Step is the decision for one machine.
type Step struct {
	Machine Machine
	Action  Action
	// Waiting says what the machine waits for. It is empty for a member that runs, and for one that is out.
	Waiting string
	// Deadline, if not zero, is when the passing of time alone changes the decision.
	Deadline time.Time
}

// Steps decides for every machine. At most one control-plane machine joins or leaves.
func (c Cluster) Steps() []Step {
	// Each decision is recorded in the copy, so that the next one sees it.
	c.Machines = slices.Clone(c.Machines)
	slices.SortFunc(c.Machines, func(a, b Machine) int {
		return cmp.Or(trueFirst(!c.healthy(a), !c.healthy(b)), a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
	})
	steps := make([]Step, len(c.Machines))
	for i, m := range c.Machines {
		steps[i] = c.step(m)
		steps[i].Machine = m
		switch steps[i].Action {
		case Render:
			c.Machines[i].InSet = true
		case Remove:
			c.Machines[i].InSet, c.Machines[i].Installed = false, true
		case Leave, Hook, Release, Abandon, Unregister:
		}
	}
	return steps
}

func (c Cluster) step(m Machine) Step {
	switch {
	case m.Stray:
		return leave("in the Omni cluster with no Machine; restore the Machine, or remove the machine in Omni or with omnebula recover")
	case m.Paused:
		return leave("paused")
	case m.Drained:
		return c.leavingStep(m)
	case m.InSet:
		return c.memberStep(m)
	case m.Deleting:
		return leave("being deleted")
	default:
		return c.joiningStep(m)
	}
}

func (c Cluster) joiningStep(m Machine) Step {
	switch {
	case m.Gone:
		return leave("destroyed outside Cluster API; delete the Machine")
	case m.ID == "":
		return leave(cmp.Or(m.Unfit, "waiting for the infrastructure to say which machine it is"))
	case !m.Registered:
		return leave("waiting for the machine to boot and connect to Omni")
	case !m.Hooked:
		return Step{Action: Hook, Waiting: "joining"}
	case m.HeldBy != "":
		return leave(heldMessage(m))
	case m.Installed:
		return leave("waiting for Omni to finish wiping it")
	case !m.Connected:
		return leave("waiting for the machine to reconnect to Omni")
	case c.Ending || c.TearingDown:
		return leave("the cluster is being deleted")
	}
	why := cmp.Or(m.Unfit, c.Hold)
	if why == "" && m.ControlPlane {
		why = c.whyUnsettled(m)
	}
	if why != "" {
		return leave(why)
	}
	return Step{Action: Render, Waiting: "joining"}
}

func (c Cluster) memberStep(m Machine) Step {
	step := Step{Action: Render}
	switch {
	case !m.Hooked && !m.Deleting:
		step.Action = Hook
	case m.Unfit != "":
		return leave(m.Unfit)
	}
	switch {
	case m.Deleting:
		step.Waiting = "being drained"
	case m.Gone:
		step.Waiting = "destroyed outside Cluster API; delete the Machine"
	case !m.Connected:
		step.Waiting = "not connected to Omni"
	case m.Trouble != "":
		step.Waiting = "Omni says: " + m.Trouble
	case !m.Running || (m.ControlPlane && !m.Voter):
		step.Waiting = "joining"
	}
	return step
}

func (c Cluster) leavingStep(m Machine) Step {
	switch {
	case m.HeldBy != "" && m.Borrowed:
		return Step{Action: Release}
	case m.HeldBy != "" && m.Hooked && !m.Gone && c.Ending:
		// After an adoption elsewhere, freeing the machine in Omni would wipe the new owner's node.
		return leave(fmt.Sprintf("%s has taken it in Omni; set spec.deletePolicy.orphan to let go of the machines and leave them running", m.HeldBy))
	case m.HeldBy != "" && m.Hooked && !m.Gone:
		return leave(heldMessage(m))
	case m.HeldBy != "":
		return Step{Action: Abandon}
	case m.InSet:
		return c.removalStep(m)
	case m.Installed:
		return c.wipingStep(m)
	case m.Leased && m.Hooked && m.Connected && !m.Maintenance && c.Now.Before(c.wipeDeadline(m)):
		// The machine's status may trail the end of its wipe, and is the only proof of one.
		return Step{Action: Leave, Waiting: "waiting for Omni to see it in maintenance mode", Deadline: c.wipeDeadline(m)}
	default:
		return Step{Action: Release}
	}
}

func (c Cluster) wipeDeadline(m Machine) time.Time {
	return cmp.Or(m.WipingSince, c.Now).Add(c.WipeTimeout)
}

func (c Cluster) removalStep(m Machine) Step {
	switch {
	case c.TearingDown:
		// Omni removes the nodes itself, set by set, and a dead machine in an earlier set holds up the rest.
		return c.wipingStep(m)
	case c.Hold != "":
		return leave(c.Hold)
	case m.ControlPlane && c.ControlPlaneEnding:
		return leave("waiting for the workers to go first")
	case m.ControlPlane:
		if why := c.whyNotRemove(m); why != "" {
			return leave(why)
		}
	}
	return Step{Action: Remove, Waiting: "leaving"}
}

func (c Cluster) wipingStep(m Machine) Step {
	deadline := c.wipeDeadline(m)
	switch {
	case !m.Disposable && !m.Connected && (c.DestroyMachines || m.AbandonWipe):
		return c.unregisterStep(m)
	case m.Leased && m.unreachable():
		return leave("it cannot be wiped while it is not connected; bring it back, or annotate the Machine with " +
			infrav1.AbandonWipeAnnotation + "=true to give up on the wipe")
	case !m.Disposable && m.unreachable():
		return leave("it cannot be wiped while it is not connected; bring it back, or set deletePolicy.destroyMachines to give up on the wipe")
	case !m.Disposable:
		return leave("waiting for Omni to wipe it")
	case !m.unreachable() && c.Now.Before(deadline):
		return Step{Action: Leave, Waiting: "waiting for Omni to wipe it", Deadline: deadline}
	case m.ControlPlane:
		if why := c.whyNotAbandon(m); why != "" {
			return leave(why)
		}
	}
	return Step{Action: Abandon, Waiting: "being destroyed unwiped"}
}

func (c Cluster) unregisterStep(m Machine) Step {
	why := c.Hold
	if why == "" && m.ControlPlane {
		why = c.whyNotAbandon(m)
	}
	if why != "" {
		return leave(why)
	}
	return Step{Action: Unregister, Waiting: "being removed from Omni unwiped"}
}

func heldMessage(m Machine) string {
	return fmt.Sprintf("%s has taken it in Omni; it is neither used nor destroyed until it is freed there", m.HeldBy)
}

func leave(why string) Step { return Step{Action: Leave, Waiting: why} }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
