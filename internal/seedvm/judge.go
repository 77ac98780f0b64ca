package seedvm

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// Failure is a seed VM that has failed or has run out of time.
type Failure struct {
	// State is the last one that the VM reported, if any.
	State  State
	Reason string
	// Log is the last lines of the VM's log.
	Log []string
	// Advice says what became of the VM, and what to do.
	Advice string
}

func (f *Failure) Error() string {
	text := "BOOTSTRAPPING_FAILURE: " + f.Reason
	if f.State != "" {
		text += fmt.Sprintf("\n%s=%s", stateAttribute, f.State)
	}
	if len(f.Log) > 0 {
		text += "\nThe seed VM's last log lines:\n  " + strings.Join(f.Log, "\n  ")
	}
	return printable(strings.TrimSpace(text + "\n" + f.Advice))
}

// sighting is one look at the seed VM.
type sighting struct {
	vm         one.VM
	attributes one.Template
}

const silence = "the VM's first report; its image needs OpenNebula's context package and curl, and it must reach OneGate"

// judge says how the latest order stands. Only the agent's sealed report can give an outcome other than failed.
func judge(r record, seen sighting) report {
	said := report{State: State(seen.attributes.Get(stateAttribute)), Reason: strings.TrimPrefix(seen.attributes.Get(reasonAttribute), waitingFor)}
	sealed, err := open[report](r.Key, forReport, seen.attributes.Get(reportAttribute))
	current := err == nil && sealed.Order == r.Orders
	failure := func(log []string, format string, args ...any) report {
		return report{State: said.State, Outcome: failed, Reason: fmt.Sprintf(format, args...), Log: log}
	}
	startLog, phase, offered := seen.attributes.Get(startLogAttribute), seen.vm.Phase(), seen.attributes.Get(offerAttribute)

	switch {
	// No later order undoes a move, whereas one to try again does undo an abort.
	case sealed.Outcome == moved, current && sealed.Outcome != "":
		return sealed
	case phase == one.Done:
		return failure(sealed.Log, "VM %d was removed before it had finished", seen.vm.ID)
	case phase == one.Failed:
		return failure(sealed.Log, "VM %d is in %s: %s", seen.vm.ID, seen.vm.State, cmp.Or(seen.vm.Complaint(), "see its log in OpenNebula"))
	case startLog != "" && startLog != noStartLog:
		lines, _ := base64.RawURLEncoding.DecodeString(startLog) // What can be read of it is better than nothing.
		return failure(strings.Split(strings.TrimSpace(string(lines)), "\n"), "%s", said.Reason)
	}

	if said.Log = sealed.Log; current {
		said = sealed
	}
	switch {
	case phase == one.Halted:
		said.Reason = fmt.Sprintf("VM %d, which is in %s, to be resumed", seen.vm.ID, seen.vm.State)
	case phase != one.Running:
		said.Reason = strings.TrimSuffix(fmt.Sprintf("VM %d, which is in %s: %s", seen.vm.ID, seen.vm.State, seen.vm.Complaint()), ": ")
	case current:
	case err == nil:
		said.Reason = "the agent to take up the new order"
	case r.Offer != "" && offered != r.Offer:
		said.Reason = "the agent that got the key; the VM now shows another, as when its disk was replaced"
	case said.State == "":
		said.Reason = silence
	}
	return said
}
