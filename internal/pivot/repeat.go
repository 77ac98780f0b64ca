package pivot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	firstPause = 50 * time.Millisecond
	lastPause  = 2 * time.Second
	// outage is how long an API server or a webhook may fail before the move stops.
	outage = 2 * time.Minute
	// namedAtMost bounds a list in a line of progress.
	namedAtMost = 3
)

// errAgain ends a pass that has changed something, so that the next decides on a new look.
var errAgain = errors.New("look again")

// pending ends a pass that must wait, and says for what.
type pending string

func (p pending) Error() string { return string(p) }

// awaitAll returns a pending that names the first few, or nil if there are none.
func awaitAll(things []string) error {
	if len(things) == 0 {
		return nil
	}
	text := strings.Join(things[:min(len(things), namedAtMost)], "; ")
	if more := len(things) - namedAtMost; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return pending(text)
}

// repeat runs pass until it returns nil or a lasting error.
func repeat(ctx context.Context, waiting func(string), pass func(context.Context) error) error {
	pause, lastAnswer := firstPause, time.Now()
	var awaited pending
	for {
		switch err := pass(ctx); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
		case errors.Is(err, errAgain):
			pause, lastAnswer, awaited = firstPause, time.Now(), ""
			continue
		case errors.As(err, &awaited):
			lastAnswer = time.Now()
			waiting(string(awaited))
		case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		case passes(err) && time.Since(lastAnswer) < outage:
			awaited = pending("another try after: " + err.Error())
			waiting(string(awaited))
		default:
			return err
		}
		select {
		case <-ctx.Done():
			if awaited == "" {
				return context.Cause(ctx)
			}
			return fmt.Errorf("%w, while waiting for %s", context.Cause(ctx), string(awaited))
		case <-time.After(pause):
			pause = min(2*pause, lastPause)
		}
	}
}

// passes tells the failures of a restarting API server, proxy or webhook from refusals.
func passes(err error) bool {
	var network net.Error
	return errors.As(err, &network) || errors.Is(err, io.ErrUnexpectedEOF) || apierrors.IsInternalError(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || apierrors.IsTooManyRequests(err)
}

// distinct drops repeated news.
func distinct(waiting func(string)) func(string) {
	var last string
	return func(what string) {
		if waiting != nil && what != last {
			waiting(what)
		}
		last = what
	}
}
