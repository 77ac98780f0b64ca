package seedvm

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/up"
)

const (
	logLines      = 20
	maxNotes      = 20
	maxLineSize   = 400
	maxReasonSize = 4000
)

// stateIn returns the state that a phase belongs to. Those of an abort have none.
func stateIn(phase up.Phase) State {
	switch phase {
	case up.PhaseCheck, up.PhaseSeed:
		return ProvisioningManagement
	case up.PhaseApply, up.PhaseProvision:
		return ProvisioningControlPlane
	case up.PhaseInstall, up.PhaseMove, up.PhaseProve, up.PhaseRemoveSeed:
		return Pivoting
	default:
		return ""
	}
}

// journal is an up.Reporter that turns the progress of one order into its report. Nothing gets in without being redacted.
type journal struct {
	redactor redactor
	out      io.Writer

	mu     sync.Mutex
	report report
}

func (j *journal) Begin(phase up.Phase) {
	j.change(string(phase), func(r *report, _ string) { r.State, r.Phase, r.Reason = cmp.Or(stateIn(phase), r.State), phase, "" })
}

func (j *journal) Note(text string) {
	j.change(text, func(r *report, text string) {
		r.Notes = append(slices.Clip(r.Notes[:min(len(r.Notes), maxNotes-1)]), text)
	})
}

// End has nothing to add: the next phase begins, or the workflow returns the error.
func (j *journal) End(error) {}

func (j *journal) Waiting(what string) {
	j.change(what, func(r *report, what string) { r.Reason = what })
}

func (j *journal) fail(err error) {
	j.change(err.Error(), func(r *report, cause string) { r.State, r.Outcome, r.Reason = r.State.failed(), failed, cause })
}

func (j *journal) finish(how outcome, reason string, kubeconfig []byte) {
	j.change(reason, func(r *report, reason string) {
		if r.Outcome, r.Reason, r.Kubeconfig = how, reason, kubeconfig; how == moved {
			r.State = Running
		}
	})
}

func (j *journal) change(text string, apply func(*report, string)) {
	text = phrase.Shorten(j.redactor.clean(text), maxReasonSize)
	j.mu.Lock()
	defer j.mu.Unlock()
	repeated := text == j.report.Reason
	apply(&j.report, text)
	if repeated || text == "" {
		return
	}
	now := time.Now().UTC().Format(time.TimeOnly)
	_, _ = fmt.Fprintln(j.out, now, text)
	first, _, _ := strings.Cut(text, "\n")
	log := j.report.Log
	j.report.Log = append(slices.Clone(log[max(len(log)-logLines+1, 0):]), now+" "+phrase.Shorten(first, maxLineSize))
}

func (j *journal) current() report {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.report
}
