package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"
)

const (
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat         = 20 * time.Second
	maxStreamsPerUser = 32
	// A large fleet changes all the time, and must not be listed without a pause.
	restPerRead = 3
	maxRest     = 5 * time.Second
)

// stream sends snapshots. Each is read anew with the user's rights, so a right that is taken away ends it.
type stream[T any] struct {
	console *Console
	request *http.Request
	w       http.ResponseWriter
	open    func(context.Context, *caller) (view[T], error)
	// last is nil until the stream has begun.
	last []byte
}

var errStreamOver = errors.New("the client has gone, or the console is stopping")

func (s *stream[T]) serve(subject string) {
	if !s.console.streams.add(subject, 1) {
		newProblem(http.StatusTooManyRequests, fmt.Sprintf("a user can have %d event streams open", maxStreamsPerUser)).write(s.w)
		return
	}
	defer s.console.streams.add(subject, -1)
	var err error
	for err == nil {
		err = s.follow(s.request.Context())
	}
	switch {
	case s.last == nil:
		problemOf(err).write(s.w)
	case !errors.Is(err, errStreamOver):
		data, _ := json.Marshal(problemOf(err)) // It holds only text and a number.
		_ = s.send("event: problem\ndata: %s\n\n", data)
	}
}

// follow sends snapshots for as long as one credential lasts, and returns nil if there may be another.
func (s *stream[T]) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	caller, session, err := s.console.identify(s.request)
	if err != nil {
		return err
	}
	opened, err := bounded(ctx, func(ctx context.Context) (view[T], error) { return s.open(ctx, caller) })
	if err != nil {
		return err
	}
	var ended <-chan struct{}
	if session != nil {
		ended = session.ended
	}
	ends := credentialEnd(caller, session, s.console.clock.Now())
	over := func() bool { return !s.console.clock.Now().Before(ends) }
	expiry := s.console.clock.NewTimer(ends.Sub(s.console.clock.Now()))
	defer expiry.Stop()
	changed, beat := merge(opened.changes(ctx)), time.NewTicker(heartbeat)
	defer beat.Stop()
	// A stream either rests or listens for changes.
	var listening <-chan struct{}
	rested, err := s.snapshot(ctx, opened)
	for err == nil {
		select {
		case <-ctx.Done():
			return errStreamOver
		case <-stopping(ctx):
			return errStreamOver
		case <-ended:
			return nil
		case <-expiry.C():
			return nil
		case <-rested:
			listening = changed
		case <-listening:
			listening = nil
			rested, err = s.snapshot(ctx, opened)
		case <-beat.C:
			err = s.send(":\n\n")
		}
		if err == nil && over() {
			return nil // Timers stand still while a machine sleeps.
		}
	}
	if !errors.Is(err, errStreamOver) && over() {
		return nil
	}
	return err
}

// credentialEnd returns when the ID token or the session ends.
func credentialEnd(c *caller, s *session, now time.Time) time.Time {
	ends := endOf(sessionLifetime, now)
	if s != nil {
		ends = s.ends
	}
	if c.token.IDToken != nil && c.token.Expiry.Before(ends) {
		return c.token.Expiry
	}
	return ends
}

// snapshot sends the view if it has changed. The rest that it starts is the longer, the more reading cost.
func (s *stream[T]) snapshot(ctx context.Context, opened view[T]) (rested <-chan time.Time, err error) {
	began := time.Now()
	body, err := bounded(ctx, opened.read)
	if err != nil {
		return nil, err
	}
	rested = time.After(min(restPerRead*time.Since(began), maxRest))
	data, err := json.Marshal(body)
	if err != nil || bytes.Equal(data, s.last) {
		return rested, err
	}
	if s.last == nil {
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("X-Accel-Buffering", "no") // For nginx.
	}
	s.last = data
	return rested, s.send("event: snapshot\ndata: %s\n\n", data)
}

func (s *stream[T]) send(format string, args ...any) error {
	controller := http.NewResponseController(s.w)
	_ = controller.SetWriteDeadline(time.Now().Add(writeTimeout))
	if _, err := fmt.Fprintf(s.w, format, args...); err != nil || controller.Flush() != nil {
		return errStreamOver
	}
	return nil
}

func bounded[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return read(ctx)
}

// merge fires when any source does, and once for all that fire while nobody listens.
func merge(sources []<-chan struct{}) <-chan struct{} {
	merged := make(chan struct{}, 1)
	for _, source := range sources {
		go func() {
			for range source {
				select {
				case merged <- struct{}{}:
				default:
				}
			}
		}()
	}
	return merged
}

// streamCounts bounds the watches that one user can make the API server hold.
type streamCounts struct {
	mu   sync.Mutex
	open map[string]int
}

func (s *streamCounts) add(subject string, delta int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := s.open[subject] + delta
	switch {
	case count > maxStreamsPerUser:
		return false
	case count == 0:
		delete(s.open, subject)
	case s.open == nil:
		s.open = map[string]int{subject: count}
	default:
		s.open[subject] = count
	}
	return true
}
