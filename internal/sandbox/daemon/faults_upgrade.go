package daemon

import (
	"context"
	"errors"

	"github.com/omnebula/omnebula/internal/sandbox"
)

func (d *daemon) holdUpgrades(_ context.Context, f sandbox.HoldUpgrades) (undo, error) {
	if f.AfterSteps < 0 {
		return nil, errors.New("the number of steps must not be negative")
	}
	d.omni.HoldUpgrades(f.AfterSteps)
	return surely(d.omni.ResumeUpgrades), nil
}

func (d *daemon) failPreChecks(_ context.Context, f sandbox.FailPreChecks) (undo, error) {
	if f.Reason == "" {
		return nil, errors.New("a failure needs a reason")
	}
	d.omni.FailPreChecks(f.Reason)
	return surely(func() { d.omni.FailPreChecks("") }), nil
}
