package openchami

import (
	"context"
	"fmt"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

func byHand(session *chami.Session) bool { return session.PowerMethod() == infrav1.PowerManual }

// switchboard is a lease with the means to switch its node.
type switchboard struct {
	lease
	power chami.Power
}

func (l lease) switchboard(ctx context.Context) (switchboard, error) {
	power, err := l.session.Power(ctx, l.xname)
	return switchboard{lease: l, power: power}, l.powerFailed("find the power switch of", err)
}

func (l lease) powerFailed(action string, err error) error {
	if err == nil {
		return nil
	}
	return progress.Waitf(infrav1.PowerFailedReason, "cannot %s node %s: %v", action, l.xname, err)
}

func (s switchboard) state(ctx context.Context) (chami.PowerState, error) {
	state, err := s.power.State(ctx)
	return state, s.powerFailed("read the power state of", err)
}

// setBootDevice does nothing where the method has no say in the boot device.
func (s switchboard) setBootDevice(ctx context.Context, set func(context.Context) error) error {
	if s.session.PowerMethod() != infrav1.PowerRedfish {
		return nil
	}
	return s.change(ctx, func() error { return s.powerFailed("set the boot device of", set(ctx)) })
}

// switchTo returns nil once the node is seen in the wanted state. Unlike a restart, that can be asked for any
// number of times. The function before runs ahead of each request.
func (s switchboard) switchTo(ctx context.Context, wanted chami.PowerState, settle time.Duration, before func() error) error {
	word, request := "off", s.power.Off
	if wanted == chami.PowerOn {
		word, request = "on", s.power.On
	}
	state, err := s.state(ctx)
	underWay := s.memory.switchedTo == wanted && time.Since(s.memory.switchedAt) < settle
	// power-control's "off" is a sample, which may be older than the last time that the node was turned on.
	doubtful := wanted == chami.PowerOff && s.session.PowerMethod() == infrav1.PowerControl && s.memory.switchedTo != wanted
	if err == nil && (state != wanted || doubtful) && state != chami.PowerChanging && !underWay {
		if err := before(); err != nil {
			return err
		}
		if err := s.change(ctx, func() error { return s.powerFailed("turn "+word, request(ctx)) }); err != nil {
			return err
		}
		ctrl.LoggerFrom(ctx).Info("Turning the node "+word, "xname", s.xname)
		s.memory.switchedTo, s.memory.switchedAt = wanted, time.Now()
		state, err = s.state(ctx)
	}
	switch {
	case err != nil:
		return err
	case state != wanted:
		return progress.Waitf(infrav1.PowerChangingReason, "waiting for node %s to be %s", s.xname, word)
	}
	s.memory.switchedAt = time.Time{}
	return nil
}

// powerCycle restarts a machine's node from its usual boot device, with one request. It calls beforeReset when
// all checks have passed. After a progress.Wait nothing was reset; after any other error it may have been.
func powerCycle(ctx context.Context, pool *sessionPool, m *infrav1.OpenCHAMIMachine, beforeReset func() error) error {
	if stage := m.Spec.Allocation.Stage; apiobject.IsDeleting(m) || (stage != infrav1.StageStarted && stage != infrav1.StageJoined) {
		return progress.Waitf(infrav1.NodeNotStartedReason, "OpenCHAMIMachine %s has no started node", m.Name)
	}
	session, err := pool.For(ctx, m)
	if err != nil {
		return err
	}
	l := leaseOf(m, session, &memory{})
	if byHand(session) {
		return progress.Waitf(infrav1.ManualPowerReason, "node %s is switched by hand", l.xname)
	}
	node, err := l.confirmFit(ctx)
	if err != nil {
		return err
	}
	if err := l.proveStoredEntry(ctx, node, m.Spec.BootNetwork); err != nil {
		return err
	}
	board, err := l.switchboard(ctx)
	if err != nil {
		return err
	}
	// A BMC that cannot be reached should not use up an attempt.
	if _, err := board.state(ctx); err != nil {
		return err
	}
	return l.change(ctx, func() error {
		if err := beforeReset(); err != nil {
			return err
		}
		err := board.power.Restart(ctx)
		if chami.KindOf(err) == chami.Unanswered {
			return fmt.Errorf("restarting node %s: %w", l.xname, err)
		}
		return l.powerFailed("restart", err)
	})
}
