// Package progress lets a reconcile step say what it waits for, and turns that into a result and a condition.
package progress

import (
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	ctrl "sigs.k8s.io/controller-runtime"
)

// staleRetry follows a write that lost against a newer version of the object.
const staleRetry = 500 * time.Millisecond

// Wait is a step that cannot finish yet. It is an expected state, not a failure, and is not logged as one.
type Wait struct {
	// Reason is the condition's reason.
	Reason string
	// Message names the cause and the way out. It must not change while the cause does not.
	Message string
	// Retry is when to look again. Zero means that a watch reports the change.
	Retry time.Duration
}

// Waitf returns a Wait that a watch will end.
func Waitf(reason, format string, args ...any) *Wait {
	return &Wait{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// RetryAfter returns a copy of the Wait that also looks again after d.
func (w *Wait) RetryAfter(d time.Duration) *Wait {
	return &Wait{Reason: w.Reason, Message: w.Message, Retry: d}
}

func (w *Wait) Error() string { return w.Message }

// AsWait returns the Wait in err's chain, or nil.
func AsWait(err error) *Wait {
	var wait *Wait
	errors.As(err, &wait)
	return wait
}

// HasReason reports whether err is a Wait with one of the reasons.
func HasReason(err error, reasons ...string) bool {
	wait := AsWait(err)
	return wait != nil && slices.Contains(reasons, wait.Reason)
}

// IgnoreWait returns nil for a Wait, and any other error as it is.
func IgnoreWait(err error) error {
	if errors.As(err, new(*Wait)) {
		return nil
	}
	return err
}

// IgnoreGone drops, from the errors of Cluster API's patch helper, those that say the object no longer exists.
func IgnoreGone(err error) error {
	var all kerrors.Aggregate
	if errors.As(err, &all) {
		return kerrors.FilterOut(all, apierrors.IsNotFound)
	}
	return err
}

// Result turns the outcomes of a reconcile's steps into its result. Failures are joined and retried
// with backoff; otherwise the soonest Retry wins.
func Result(outcomes ...error) (ctrl.Result, error) {
	var result ctrl.Result
	var failures []error
	for _, err := range outcomes {
		var retry time.Duration
		switch wait := AsWait(err); {
		case wait != nil:
			retry = wait.Retry
		case apierrors.IsConflict(err):
			retry = staleRetry
		case err != nil:
			failures = append(failures, err)
		}
		if retry > 0 && (result.RequeueAfter == 0 || retry < result.RequeueAfter) {
			result.RequeueAfter = retry
		}
	}
	if len(failures) > 0 {
		return ctrl.Result{}, errors.Join(failures...)
	}
	return result, nil
}
