package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox"
)

// undo ends a lasting fault. A single event has none.
type undo func(context.Context) error

// surely is an undo that cannot fail.
func surely(do func()) undo {
	return func(context.Context) error {
		do()
		return nil
	}
}

type activeFault struct {
	name string
	undo undo
}

// handleFault serves one kind of fault, and remembers how to undo it.
func handleFault[F sandbox.Fault](d *daemon, mux *sandbox.Mux, inject func(context.Context, F) (undo, error)) {
	var kind F
	sandbox.Handle(mux, sandbox.FaultCall(kind), func(ctx context.Context, fault F) (sandbox.None, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		undo, err := inject(ctx, fault)
		if err != nil {
			return sandbox.None{}, err
		}
		slog.Info("Injected a fault", "fault", fault.FaultName())
		if undo != nil {
			d.faults = append(d.faults, activeFault{name: fault.FaultName(), undo: undo})
		}
		return sandbox.None{}, nil
	})
}

// clearFaults undoes the newest first, so that each finds the sandbox as it left it.
func (d *daemon) clearFaults(ctx context.Context, _ sandbox.None) (sandbox.None, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var errs []error
	for _, fault := range slices.Backward(d.faults) {
		if err := fault.undo(context.WithoutCancel(ctx)); err != nil {
			errs = append(errs, fmt.Errorf("undoing %s: %w", fault.name, err))
		}
	}
	d.faults = nil
	slog.Info("Cleared the faults")
	return sandbox.None{}, errors.Join(errs...)
}

func (d *daemon) faultNames() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	names := []string{}
	for _, fault := range d.faults {
		if !slices.Contains(names, fault.name) {
			names = append(names, fault.name)
		}
	}
	return names
}

func checkPositive[N int | time.Duration](what string, n N) error {
	if n <= 0 {
		return fmt.Errorf("the %s must be positive, not %v", what, n)
	}
	return nil
}

func checkOneOf[S ~string](what string, value S, choices []S) error {
	if slices.Contains(choices, value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no %s %q, nor any other", what, value)
	}
	slices.Sort(names)
	return fmt.Errorf("there is no %s %q: choose one of %s", what, value, strings.Join(names, ", "))
}
