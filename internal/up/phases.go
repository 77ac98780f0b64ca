package up

import (
	"errors"

	"github.com/omnebula/omnebula/internal/pivot"
)

// Phase is a step of the workflow, named as it is shown. Each can be repeated.
type Phase string

// The phases of Run, in their order.
const (
	PhaseCheck      Phase = "Check the back ends and images"
	PhaseSeed       Phase = "Prepare the seed"
	PhaseApply      Phase = "Apply the manifests"
	PhaseProvision  Phase = "Wait for the cluster"
	PhaseInstall    Phase = "Install the providers in the cluster"
	PhaseMove       Phase = "Move the objects"
	PhaseProve      Phase = "Prove that the cluster manages itself"
	PhaseKubeconfig Phase = "Write the kubeconfig"
	PhaseRemoveSeed Phase = "Remove the seed"
)

// The phases that only Abort has.
const (
	PhaseUndoMove Phase = "Undo the move"
	PhaseDelete   Phase = "Delete the cluster"
)

// stage is what the journal knows and nothing else can tell. The values are stored.
type stage string

const (
	working stage = ""
	// stopped is the end of a run with NoPivot.
	stopped stage = "stopped"
	// leaving means that the seed was seen to hold nothing of its own, and may be half removed.
	leaving stage = "leaving"
	done    stage = "done"
	// aborting means that the objects may be half deleted.
	aborting stage = "aborting"
)

// situation is all that the choice of phases rests on.
type situation struct {
	stage stage
	move  pivot.Status
	// made is true from just before the first object is created until Abort has seen the last one gone.
	made bool
	// edited means that the manifests are not those that were last applied in full.
	edited bool
	// localSeed is false for an existing management cluster. seedOnDisk is about a local one.
	localSeed, seedOnDisk bool
	noPivot               bool
}

func (s situation) pastApply() bool { return s.move.Begun || s.stage == leaving || s.stage == done }

func (s situation) pastReturn() bool {
	return (s.move.Begun && s.move.Holder != pivot.Source) || s.stage == leaving || s.stage == done
}

func (s situation) moved() bool { return s.move.Begun && s.move.Holder == pivot.Target }

// seedLost is true where a new, empty seed would make every machine a second time.
func (s situation) seedLost() bool { return s.made && s.localSeed && !s.seedOnDisk }

var (
	errAborting = errors.New("an abort of this cluster has begun: finish it with `omnebula up --abort`, then start again")
	errMoving   = errors.New("the move has begun, so it is too late for --no-pivot: run the command without it")
	errSeedLost = errors.New("the seed's folder is gone, and with it the objects of machines that may still run. Restore it; or take the " +
		"cluster over with `omnebula adopt`, or delete it in Omni, OpenNebula and OpenCHAMI, and then remove the cluster's state folder")
	errSelfManaged = errors.New("the cluster manages itself, so there is nothing to abort: `omnebula delete cluster` deletes it")
	errPastReturn  = errors.New("the cluster has begun to manage itself, so the seed may no longer delete it: " +
		"finish with `omnebula up`, then use `omnebula delete cluster`")
)

// planUp returns the phases that are left.
func planUp(s situation) ([]Phase, error) {
	end := []Phase{PhaseKubeconfig}
	if s.localSeed {
		end = append(end, PhaseRemoveSeed)
	}
	switch {
	case s.stage == aborting:
		return nil, errAborting
	case s.stage == done:
		return []Phase{PhaseKubeconfig}, nil
	case s.noPivot && s.pastApply():
		return nil, errMoving
	case s.stage == leaving:
		return end, nil
	case s.moved() && s.seedLost():
		return []Phase{PhaseProve, PhaseKubeconfig}, nil
	case s.seedLost():
		return nil, errSeedLost
	case s.moved():
		return append([]Phase{PhaseSeed, PhaseProve}, end...), nil
	case s.move.Begun:
		return append([]Phase{PhaseSeed, PhaseMove, PhaseProve}, end...), nil
	}
	phases := []Phase{PhaseCheck, PhaseSeed}
	if s.edited {
		phases = append(phases, PhaseApply)
	}
	if s.noPivot {
		return append(phases, PhaseProvision, PhaseKubeconfig), nil
	}
	return append(append(phases, PhaseProvision, PhaseInstall, PhaseMove, PhaseProve), end...), nil
}

// planAbort returns the phases that remove what was made.
func planAbort(s situation) ([]Phase, error) {
	switch {
	case s.stage == done:
		return nil, errSelfManaged
	case s.pastReturn():
		return nil, errPastReturn
	case s.seedLost():
		return nil, errSeedLost
	}
	var phases []Phase
	if s.made {
		phases = append(phases, PhaseSeed)
		if s.move.Begun {
			phases = append(phases, PhaseUndoMove)
		}
		phases = append(phases, PhaseDelete)
	}
	if s.localSeed {
		phases = append(phases, PhaseRemoveSeed)
	}
	return phases, nil
}
