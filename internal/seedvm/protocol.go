// Package seedvm runs `omnebula up` in a temporary OpenNebula VM. The launcher, on the user's machine, makes the VM and
// removes it. The agent, in the VM, does the work. They meet only in the VM's context and user template.
package seedvm

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/up"
)

// State is a value of ONEKS_STATE, as OneKS's seed VM has them.
type State string

// The states of a seed VM.
const (
	ProvisioningManagement   State = "PROVISIONING_MGMT"
	ProvisioningControlPlane State = "PROVISIONING_CP"
	Pivoting                 State = "PIVOTING_CLUSTER"
	Running                  State = "RUNNING"
	BootstrapFailure         State = "BOOTSTRAP_FAILURE"
	ProvisioningFailure      State = "PROVISIONING_FAILURE"
	PivotingFailure          State = "PIVOTING_FAILURE"
)

// failed returns the state that a failure in this one leads to.
func (s State) failed() State {
	switch s {
	case ProvisioningControlPlane:
		return ProvisioningFailure
	case Pivoting:
		return PivotingFailure
	default:
		return BootstrapFailure
	}
}

// working undoes failed.
func (s State) working() State {
	for _, state := range []State{ProvisioningManagement, ProvisioningControlPlane, Pivoting} {
		if s == state.failed() {
			return state
		}
	}
	return s
}

// Variables of the context. start.sh spells some of them too.
const (
	urlVariable     = "OMNEBULA_SEED_URL"
	sumVariable     = "OMNEBULA_SEED_SHA256"
	bundleVariable  = "OMNEBULA_SEED_BUNDLE"
	caVariable      = "OMNEBULA_SEED_CA"
	pairingVariable = "OMNEBULA_SEED_PAIRING"
	// specVariable is followed by the number of a piece, from 0.
	specVariable = "OMNEBULA_SEED_SPEC_"
)

// Attributes of the user template that the VM writes.
const (
	stateAttribute  = "ONEKS_STATE"
	reasonAttribute = "ONEKS_REASON"
	// startLogAttribute is the end of the start script's log if that has failed, and otherwise noStartLog.
	startLogAttribute = "OMNEBULA_SEED_START_LOG"
	offerAttribute    = "OMNEBULA_SEED_OFFER"
	reportAttribute   = "OMNEBULA_SEED_REPORT"

	noStartLog = "-"
	// waitingFor starts a reason that names what is awaited.
	waitingFor = "waiting for "
)

// Attributes of the user template that the launcher writes.
const (
	handoverAttribute = "OMNEBULA_SEED_HANDOVER"
	orderAttribute    = "OMNEBULA_SEED_ORDER"
)

// order is what the launcher wants. The first travels in the context. Each later run of the launcher writes another,
// which replaces the one that the agent is working on.
type order struct {
	Number int  `json:"number"`
	Abort  bool `json:"abort,omitempty"`
	// Job is nil in an order to abort, which is about the latest job.
	Job *Job `json:"job,omitempty"`
}

// outcome is how an order ended. It is empty until then.
type outcome string

const (
	// moved and aborted are the only proofs that the VM holds no object of its own.
	moved   outcome = "Moved"
	aborted outcome = "Aborted"
	stopped outcome = "StoppedBeforeMove"
	failed  outcome = "Failed"
)

// report is how far the agent has come with an order. The launcher acts on this alone, and not on ONEKS_STATE, which
// anyone with the VM's token can write.
type report struct {
	Order   int      `json:"order"`
	State   State    `json:"state"`
	Phase   up.Phase `json:"phase,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Outcome outcome  `json:"outcome,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Log     []string `json:"log,omitempty"`
	// Kubeconfig is set only for a cluster whose kubeconfig the launcher cannot ask Omni for.
	Kubeconfig []byte `json:"kubeconfig,omitempty"`
}

// The guest exports its whole context, and Linux starts no program with a variable over 128 KiB, or with 2 MiB in all.
const (
	pieceSize   = 96 << 10
	maxSpecSize = 8 * pieceSize
)

func splitSpec(sealed string) ([]string, error) {
	if len(sealed) > maxSpecSize {
		return nil, fmt.Errorf("the manifests take %d KiB when packed, and a VM's context has room for %d: apply large ones to the cluster afterwards",
			len(sealed)>>10, maxSpecSize>>10)
	}
	var pieces []string
	for ; len(sealed) > pieceSize; sealed = sealed[pieceSize:] {
		pieces = append(pieces, sealed[:pieceSize])
	}
	return append(pieces, sealed), nil
}

func joinSpec(variable func(name string) string) string {
	var sealed strings.Builder
	for i := 0; ; i++ {
		piece := variable(specVariable + strconv.Itoa(i))
		if piece == "" {
			return sealed.String()
		}
		sealed.WriteString(piece)
	}
}
