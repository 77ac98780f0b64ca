package seedvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"reflect"
	"time"

	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/up"
)

// defaultPoll is how often the agent asks OneGate, and the launcher OpenNebula.
const defaultPoll = 2 * time.Second

// Workflow is the work that the agent has done. Both steps carry on where an interrupted one stopped.
type Workflow interface {
	// Up succeeds once the seed holds nothing of its own, unless the job says NoPivot. A kubeconfig goes to the launcher.
	Up(ctx context.Context, job Job, reporter up.Reporter) (kubeconfig []byte, err error)
	// Abort returns nil once nothing that Up made is left.
	Abort(ctx context.Context, job Job, reporter up.Reporter) error
}

// Agent is the program in the seed VM.
type Agent struct {
	// Dir is on the VM's disk, and so outlives a reboot.
	Dir string
	// Variable returns a variable of the VM's context, or ONEGATE_TOKEN.
	Variable func(name string) string
	Workflow Workflow
	Log      io.Writer
	// Poll is 0 for the default.
	Poll time.Duration
}

// assignment is the latest order with its job, and its last report if that lets the VM go.
type assignment struct {
	Order order   `json:"order"`
	Ended *report `json:"ended,omitempty"`
}

var assignmentFormat = statedir.Format[assignment]{Kind: "SeedAgentAssignment", Version: 1}

// agent is a running Agent.
type agent struct {
	Agent
	gate gate
	key  specKey
	// complaint is the last trouble that was logged.
	complaint string
}

// Run works on the launcher's orders until ctx ends. A failed order does not end it: the next may be to try again.
func (a Agent) Run(ctx context.Context) error {
	a.Poll = cmp.Or(a.Poll, defaultPoll)
	running := &agent{Agent: a, gate: gate{a.Variable("ONEGATE_ENDPOINT"), a.Variable("ONEGATE_TOKEN"), a.Variable("VMID")}}
	if g := running.gate; g.endpoint == "" || g.token == "" || g.vmID == "" || a.Variable(pairingVariable) == "" {
		return errors.New("this is no seed VM: the agent is started by the VM that `omnebula up --seed vm` makes")
	}
	err := running.run(ctx)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func (a *agent) run(ctx context.Context) error {
	if err := a.obtainKey(ctx); err != nil {
		return err
	}
	current, err := assignmentFormat.Read(a.assignmentPath())
	if errors.Is(err, fs.ErrNotExist) {
		if current.Order, err = open[order](a.key, forOrder, joinSpec(a.Variable)); err != nil {
			err = fmt.Errorf("opening the spec in the context: %w", err)
		}
	}
	if err != nil {
		return err
	}
	// An order to abort may have come while the VM was down, so nothing starts before OneGate has been asked.
	err = a.until(ctx, func() (bool, error) {
		next, err := a.newerOrder(ctx, current.Order)
		if next != nil {
			current = assignment{Order: *next}
		}
		return err == nil, err
	})
	for err == nil {
		current, err = a.serve(ctx, current)
	}
	return err
}

// serve works on one order and reports on it, until there is another.
func (a *agent) serve(ctx context.Context, current assignment) (next assignment, err error) {
	if err := assignmentFormat.Write(a.assignmentPath(), current); err != nil {
		return next, err
	}
	notes := &journal{redactor: newRedactor(current.Order.Job.secrets()), out: a.Log}
	notes.report = report{Order: current.Order.Number, State: ProvisioningManagement}
	working, interrupt := context.WithCancel(ctx)
	idle := make(chan struct{})
	defer func() { interrupt(); <-idle }()
	if current.Ended != nil {
		notes.report = *current.Ended
		close(idle)
	} else {
		go func() { defer close(idle); a.work(working, current.Order, notes) }()
	}

	var published report
	err = a.until(ctx, func() (bool, error) {
		now := notes.current()
		// Once the VM may be removed, a reboot must not start the work again.
		if (now.Outcome == moved || now.Outcome == aborted) && current.Ended == nil {
			if err := assignmentFormat.Write(a.assignmentPath(), assignment{Order: current.Order, Ended: &now}); err != nil {
				return false, err
			}
			current.Ended = &now
		}
		var unpublished error
		if !reflect.DeepEqual(now, published) {
			if unpublished = a.publish(ctx, now); unpublished == nil {
				published = now
			}
		}
		newer, err := a.newerOrder(ctx, current.Order)
		if newer != nil {
			next.Order = *newer
		}
		return newer != nil, cmp.Or(unpublished, err)
	})
	return next, err
}

func (a *agent) work(ctx context.Context, o order, notes *journal) {
	var kubeconfig []byte
	var err error
	if o.Abort {
		err = a.Workflow.Abort(ctx, *o.Job, notes)
	} else {
		kubeconfig, err = a.Workflow.Up(ctx, *o.Job, notes)
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		notes.fail(err)
	case o.Abort:
		notes.finish(aborted, "aborted: nothing that was made is left", nil)
	case o.Job.NoPivot:
		notes.finish(stopped, "stopped before the move: this VM manages the cluster", nil)
	default:
		notes.finish(moved, "the cluster manages itself", kubeconfig)
	}
}

func (a *agent) publish(ctx context.Context, r report) error {
	sealed, err := seal(a.key, forReport, r)
	if err != nil {
		return err
	}
	reason := cmp.Or(r.Reason, string(r.Phase), "starting")
	if r.Outcome == "" && r.Reason != "" {
		reason = waitingFor + reason
	}
	return a.gate.write(ctx, map[string]string{
		stateAttribute: string(r.State), reasonAttribute: phrase.Shorten(reason, maxLineSize),
		reportAttribute: sealed, startLogAttribute: noStartLog,
	})
}

// newerOrder returns nil for an order that is not newer, so an old one cannot be played again.
func (a *agent) newerOrder(ctx context.Context, current order) (*order, error) {
	attributes, err := a.gate.read(ctx)
	if err != nil || attributes[orderAttribute] == "" {
		return nil, err
	}
	next, err := open[order](a.key, forOrder, attributes[orderAttribute])
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", orderAttribute, err)
	}
	if next.Number <= current.Number {
		return nil, nil
	}
	next.Job = cmp.Or(next.Job, current.Job)
	return &next, nil
}

// until repeats a step. Its errors are only logged: the work must go on while OneGate is away.
func (a *agent) until(ctx context.Context, step func() (done bool, err error)) error {
	for {
		done, err := step()
		if done {
			return nil
		}
		if err != nil && err.Error() != a.complaint && ctx.Err() == nil {
			a.complaint = err.Error()
			_, _ = fmt.Fprintln(a.Log, time.Now().UTC().Format(time.TimeOnly), err)
		}
		if err := pause(ctx, a.Poll); err != nil {
			return err
		}
	}
}

func (a *agent) assignmentPath() string { return filepath.Join(a.Dir, "assignment.json") }

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
