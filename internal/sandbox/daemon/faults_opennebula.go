package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

var errRealOpenNebula = errors.New("this fault needs the simulated OpenNebula, and the sandbox uses a real one")

func (d *daemon) handleOpenNebulaFaults(mux *sandbox.Mux) {
	wire := d.openNebula.tap
	handleFault(d, mux, func(context.Context, sandbox.OpenNebulaDown) (undo, error) {
		wire.Down()
		return surely(wire.Clear), nil
	})
	handleFault(d, mux, func(context.Context, sandbox.OpenNebulaHang) (undo, error) {
		wire.Hang()
		return surely(wire.Clear), nil
	})
	handleFault(d, mux, d.slowOpenNebula)
	handleFault(d, mux, d.loseOpenNebulaReplies)
	handleFault(d, mux, d.changeVM)

	handleSimulated(d, mux, noCapacity)
	handleSimulated(d, mux, vmQuota)
	handleSimulated(d, mux, noLeases)
	handleSimulated(d, mux, forbidCreate)
	handleSimulated(d, mux, changePassword)
	handleSimulated(d, mux, failStep)
	handleSimulated(d, mux, stallStep)
	handleSimulated(d, mux, d.anotherInstallation)
	handleSimulated(d, mux, addImage)
}

// handleSimulated serves a fault that cannot be done to a real server.
func handleSimulated[F sandbox.Fault](d *daemon, mux *sandbox.Mux, inject func(*opennebula.Simulator, F) (undo, error)) {
	handleFault(d, mux, func(_ context.Context, fault F) (undo, error) {
		if d.openNebula.simulator == nil {
			return nil, errRealOpenNebula
		}
		return inject(d.openNebula.simulator, fault)
	})
}

func (d *daemon) slowOpenNebula(_ context.Context, f sandbox.OpenNebulaSlow) (undo, error) {
	if err := checkPositive("delay", f.Delay); err != nil {
		return nil, err
	}
	d.openNebula.tap.Slow(f.Delay)
	return surely(d.openNebula.tap.Clear), nil
}

func (d *daemon) loseOpenNebulaReplies(_ context.Context, f sandbox.LoseOpenNebulaReplies) (undo, error) {
	if err := checkPositive("count", f.Count); err != nil {
		return nil, err
	}
	for _, method := range f.Methods {
		if !strings.HasPrefix(method, "one.") {
			return nil, fmt.Errorf("%q is not a method of OpenNebula, such as one.vm.action", method)
		}
	}
	if len(f.Methods) == 0 {
		f.Methods = tap.CreateMethods()
	}
	d.openNebula.tap.LoseReplies(tap.Loss{Methods: f.Methods, Count: f.Count, ThenDown: f.ThenDown})
	return surely(d.openNebula.tap.Clear), nil
}

var vmActions = map[sandbox.VMAction]func(*opennebula.Simulator, int) error{
	sandbox.DestroyVM:    (*opennebula.Simulator).DestroyVM,
	sandbox.PowerOffVM:   (*opennebula.Simulator).PowerOffVM,
	sandbox.LoseVM:       (*opennebula.Simulator).LoseVM,
	sandbox.ResumeVM:     (*opennebula.Simulator).ResumeVM,
	sandbox.RetryVM:      (*opennebula.Simulator).RetryVM,
	sandbox.LockVM:       (*opennebula.Simulator).LockVM,
	sandbox.UnlockVM:     (*opennebula.Simulator).UnlockVM,
	sandbox.BackUpVM:     (*opennebula.Simulator).BackUpVM,
	sandbox.FinishBackup: (*opennebula.Simulator).FinishBackup,
}

func (d *daemon) changeVM(ctx context.Context, f sandbox.ChangeVM) (undo, error) {
	if d.openNebula.simulator == nil {
		return nil, errRealOpenNebula
	}
	if err := checkOneOf("action", f.Action, slices.Collect(maps.Keys(vmActions))); err != nil {
		return nil, err
	}
	vm, err := d.openNebula.findVM(ctx, f.VM)
	if err != nil {
		return nil, err
	}
	return nil, vmActions[f.Action](d.openNebula.simulator, vm.ID)
}

func noCapacity(s *opennebula.Simulator, _ sandbox.NoCapacity) (undo, error) {
	s.SetNoCapacity(true)
	return surely(func() { s.SetNoCapacity(false) }), nil
}

func vmQuota(s *opennebula.Simulator, f sandbox.VMQuota) (undo, error) {
	if f.Limit < 0 {
		return nil, errors.New("the limit must not be negative")
	}
	lift := func(context.Context) error { return s.SetVMQuota(opennebula.TenantUser, opennebula.Unlimited) }
	return lift, s.SetVMQuota(opennebula.TenantUser, f.Limit)
}

func noLeases(s *opennebula.Simulator, f sandbox.NoLeases) (undo, error) {
	return func(context.Context) error { return s.RestoreLeases(f.Network) }, s.ExhaustLeases(f.Network)
}

func forbidCreate(s *opennebula.Simulator, f sandbox.ForbidCreate) (undo, error) {
	if err := checkOneOf("kind", f.Kind, opennebula.CreatableKinds()); err != nil {
		return nil, err
	}
	allow := func(context.Context) error { return s.AllowCreate(opennebula.TenantUser, f.Kind, true) }
	return allow, s.AllowCreate(opennebula.TenantUser, f.Kind, false)
}

func changePassword(s *opennebula.Simulator, f sandbox.ChangePassword) (undo, error) {
	if f.Password == "" {
		return nil, errors.New("the password must not be empty")
	}
	restore := func(context.Context) error { return s.SetPassword(opennebula.TenantUser, opennebula.TenantPassword) }
	return restore, s.SetPassword(opennebula.TenantUser, f.Password)
}

func failStep(s *opennebula.Simulator, f sandbox.FailStep) (undo, error) {
	step := opennebula.Step(f.Step)
	if err := checkOneOf("step", step, opennebula.Steps()); err != nil {
		return nil, err
	}
	if f.Count < 0 {
		return nil, errors.New("the count must not be negative")
	}
	s.Fail(step, cmp.Or(f.Count, opennebula.Always))
	return surely(func() { s.Fail(step, 0) }), nil
}

func stallStep(s *opennebula.Simulator, f sandbox.StallStep) (undo, error) {
	step := opennebula.Step(f.Step)
	if err := checkOneOf("step", step, opennebula.Steps()); err != nil {
		return nil, err
	}
	s.Stall(step, true)
	return surely(func() { s.Stall(step, false) }), nil
}

func (d *daemon) anotherInstallation(*opennebula.Simulator, sandbox.AnotherInstallation) (undo, error) {
	d.openNebula.impostor.Store(opennebula.New(simulatorPace))
	return surely(func() { d.openNebula.impostor.Store(nil) }), nil
}

func addImage(s *opennebula.Simulator, f sandbox.AddImage) (undo, error) {
	_, err := s.AddImage(f.Name)
	return nil, err
}
