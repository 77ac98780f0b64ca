package openchami

import (
	"time"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// explain turns the failure of a call to OpenCHAMI into a wait, and passes nil and other errors on.
func explain(action string, err error) error {
	var reason string
	switch chami.KindOf(err) {
	case "":
		return err
	case chami.Unanswered, chami.NotSent, chami.Busy:
		reason = infrav1.ServiceUnavailableReason
	case chami.Unauthenticated:
		reason = shared.AuthenticationFailedReason
	case chami.Forbidden:
		reason = infrav1.NotAuthorizedReason
	default:
		reason = infrav1.RequestRefusedReason
	}
	return progress.Waitf(reason, "%s: %v", action, err)
}

// retried is for a wait that no watch would end.
func retried(err error, after time.Duration) error {
	if wait := progress.AsWait(err); wait != nil {
		return wait.RetryAfter(after)
	}
	return err
}

// reworded changes the message of a wait, through a format with one verb.
func reworded(err error, format string) error {
	if wait := progress.AsWait(err); wait != nil {
		return progress.Waitf(wait.Reason, format, wait.Message)
	}
	return err
}

// awaitPerson returns what a person still has to do for a started machine, if anything.
func awaitPerson(m *infrav1.OpenCHAMIMachine, session *chami.Session) error {
	if m.Spec.Allocation.Stage != infrav1.StageStarted || !byHand(session) {
		return nil
	}
	return progress.Waitf(infrav1.ManualPowerReason, "the boot script of node %s is proven; boot it from the network, once, unless you already have", m.Spec.Allocation.Xname)
}
