package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

const (
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat         = 20 * time.Second
	maxStreamsPerUser = 32
)

// view is something that can be read once, or followed.
type view[T any] struct {
	read func(context.Context) (T, error)
	// changes returns channels that fire at once, and then whenever reading again is worth it.
	changes func(context.Context) []<-chan struct{}
}

// live adds a route that reads a view, and one that follows it.
func live[In, T any](api routes, op huma.Operation, streamPath, streamID string, open func(context.Context, *caller, *In) (view[T], error)) {
	private(api, op, func(ctx context.Context, c *caller, in *In) (body T, err error) {
		opened, err := open(ctx, c, in)
		if err != nil {
			return body, err
		}
		return opened.read(ctx)
	})

	follow := operation("GET "+streamPath, streamID, op.Summary+", now and after each change")
	follow.Security = signedIn
	follow.Responses = map[string]*huma.Response{"200": {
		Description: "Server-sent events. The data of a snapshot is the answer of " + op.OperationID + ". That of a problem is a Problem, and ends the stream.",
		Content: map[string]*huma.MediaType{"text/event-stream": {Schema: &huma.Schema{OneOf: []*huma.Schema{
			api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, ""),
			api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Problem](), true, ""),
		}}}},
	}}
	register(api, follow, func(_ context.Context, v visit, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			_, w := humago.Unwrap(ctx)
			s := &stream[T]{console: api.console, request: v.request, w: w, open: func(ctx context.Context, c *caller) (view[T], error) { return open(ctx, c, in) }}
			s.serve(v.caller.subject())
		}}, nil
	})
}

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
	expiry := s.console.clock.NewTimer(lasts(caller, session, s.console.clock.Now()))
	defer expiry.Stop()
	changed, beat := merge(opened.changes(ctx)), time.NewTicker(heartbeat)
	defer beat.Stop()
	for err = s.snapshot(ctx, opened); err == nil; {
		select {
		case <-ctx.Done():
			return errStreamOver
		case <-stopping(ctx):
			return errStreamOver
		case <-ended:
			return nil
		case <-expiry.C():
			return nil
		case <-changed:
			err = s.snapshot(ctx, opened)
		case <-beat.C:
			err = s.send(":\n\n")
		}
		if err == nil && caller.expired(s.console.clock.Now()) {
			return nil // Timers stand still while a machine sleeps.
		}
	}
	if !errors.Is(err, errStreamOver) && caller.expired(s.console.clock.Now()) {
		return nil
	}
	return err
}

// lasts returns the time until the ID token or the session ends.
func lasts(c *caller, s *session, now time.Time) time.Duration {
	left := sessionLifetime
	if s != nil {
		left = s.ends.Sub(now)
	}
	if c.token.IDToken != nil {
		left = min(left, c.token.Expiry.Sub(now))
	}
	return left
}

func (s *stream[T]) snapshot(ctx context.Context, opened view[T]) error {
	body, err := bounded(ctx, opened.read)
	if err != nil {
		return err
	}
	data, err := json.Marshal(body)
	if err != nil || bytes.Equal(data, s.last) {
		return err
	}
	if s.last == nil {
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("X-Accel-Buffering", "no") // For nginx.
	}
	s.last = data
	return s.send("event: snapshot\ndata: %s\n\n", data)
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
