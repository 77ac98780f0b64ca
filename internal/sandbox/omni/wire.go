package omni

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var (
	errDown      = status.Error(codes.Unavailable, "the server is unavailable")
	errLostReply = status.Error(codes.Unavailable, "error reading from server: EOF")
)

// Calls counts gRPC calls by the short name of their method: "Get", "List", "Watch", "Create",
// "Update", "Teardown", "Destroy", "Kubeconfig", "GetMachineJoinConfig" and so on. Refused calls count.
type Calls map[string]int

// IsWrite reports whether a method, given by its short name, changes Omni's state.
func IsWrite(method string) bool {
	return slices.Contains([]string{"Create", "Update", "Teardown", "Destroy", "TeardownAndDestroy"}, method)
}

// Total is the number of all calls.
func (c Calls) Total() int { return c.sum(func(string) bool { return true }) }

// Writes is the number of calls that asked for a change.
func (c Calls) Writes() int { return c.sum(IsWrite) }

func (c Calls) sum(include func(method string) bool) (total int) {
	for method, count := range c {
		if include(method) {
			total += count
		}
	}
	return total
}

// Faults are lasting faults of the gRPC API. They spare the machines and the Kubernetes proxy.
type Faults struct {
	// Down fails every call as Unavailable and breaks the open watches.
	Down bool `json:"down,omitempty"`
	// Hang holds new calls until their deadline, or until the fault is lifted.
	Hang bool `json:"hang,omitempty"`
	// Delay slows every new call.
	Delay time.Duration `json:"delay,omitempty"`
}

// wire is what lies between a client and the API: the counters and the faults.
type wire struct {
	mu            sync.Mutex
	calls         Calls
	faults        Faults
	faultsChanged chan struct{}
	lostReplies   map[string]int
	streams       map[*stream]context.CancelCauseFunc
}

func newWire() *wire {
	return &wire{
		calls:         Calls{},
		faultsChanged: make(chan struct{}),
		lostReplies:   map[string]int{},
		streams:       map[*stream]context.CancelCauseFunc{},
	}
}

// Calls returns the number of gRPC calls received so far.
func (s *Server) Calls() Calls {
	s.wire.mu.Lock()
	defer s.wire.mu.Unlock()
	return maps.Clone(s.wire.calls)
}

// Faults returns the lasting faults in force.
func (s *Server) Faults() Faults {
	s.wire.mu.Lock()
	defer s.wire.mu.Unlock()
	return s.wire.faults
}

// SetFaults replaces the lasting faults. The zero value lifts them.
func (s *Server) SetFaults(faults Faults) {
	s.wire.mu.Lock()
	s.wire.faults = faults
	close(s.wire.faultsChanged)
	s.wire.faultsChanged = make(chan struct{})
	s.wire.mu.Unlock()
	if faults.Down {
		s.BreakWatches()
	}
}

// LoseReplies lets the next n calls of a method take effect, but fails them as Unavailable.
// It applies to methods with a single reply, which are all but List and Watch.
func (s *Server) LoseReplies(method string, n int) {
	s.wire.mu.Lock()
	defer s.wire.mu.Unlock()
	s.wire.lostReplies[method] = n
}

// BreakWatches ends all open streams as Unavailable. Clients may resume from their bookmarks.
func (s *Server) BreakWatches() {
	s.wire.mu.Lock()
	defer s.wire.mu.Unlock()
	for _, cancel := range s.wire.streams {
		cancel(errDown)
	}
}

// StallWatches has the open streams drop what they should deliver, with no error. New ones work.
func (s *Server) StallWatches() {
	s.wire.mu.Lock()
	defer s.wire.mu.Unlock()
	for open := range s.wire.streams {
		open.stalled.Store(true)
	}
}

// admit counts a call and holds it for as long as the faults say.
func (w *wire) admit(ctx context.Context, method string) error {
	w.mu.Lock()
	w.calls[method]++
	w.mu.Unlock()
	for {
		w.mu.Lock()
		faults, changed := w.faults, w.faultsChanged
		w.mu.Unlock()
		var delayed <-chan time.Time
		switch {
		case faults.Down:
			return errDown
		case faults.Hang:
		case faults.Delay > 0:
			delayed = time.After(faults.Delay)
		default:
			return nil
		}
		select {
		case <-changed:
		case <-delayed:
			return nil
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		}
	}
}

func (w *wire) losesReply(method string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lostReplies[method] <= 0 {
		return false
	}
	w.lostReplies[method]--
	return true
}

// track lets BreakWatches end the stream, until the returned function is called.
func (w *wire) track(s *stream, cancel context.CancelCauseFunc) (forget func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.streams[s] = cancel
	if w.faults.Down {
		cancel(errDown)
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.streams, s)
		cancel(nil)
	}
}

func (s *Server) accept(ctx context.Context, fullMethod string) (context.Context, error) {
	if err := s.wire.admit(ctx, path.Base(fullMethod)); err != nil {
		return nil, err
	}
	return s.accounts.authenticate(ctx, fullMethod)
}

func (s *Server) interceptUnary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	ctx, err := s.accept(ctx, info.FullMethod)
	if err != nil {
		return nil, err
	}
	reply, err := handle(ctx, request)
	if s.wire.losesReply(path.Base(info.FullMethod)) {
		return nil, errLostReply
	}
	return reply, err
}

func (s *Server) interceptStream(service any, inner grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	ctx, err := s.accept(inner.Context(), info.FullMethod)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	wrapped := &stream{ServerStream: inner, ctx: ctx}
	defer s.wire.track(wrapped, cancel)()
	return cmp.Or(handle(service, wrapped), context.Cause(ctx))
}

type stream struct {
	grpc.ServerStream
	ctx     context.Context
	stalled atomic.Bool
}

func (s *stream) SendMsg(message any) error {
	if s.stalled.Load() {
		return nil
	}
	return s.ServerStream.SendMsg(message)
}

func (s *stream) Context() context.Context { return s.ctx }
