package omni

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	firstReconnect = 250 * time.Millisecond
	// concurrentCalls leaves some of a controller's workers to other connections, however slow this Omni is.
	concurrentCalls = 6
)

// ErrBusy says that a call was not made.
var ErrBusy = status.Error(codes.ResourceExhausted, "waiting for other calls to Omni to end")

// Session is a client of Omni with a cache that watches keep current. It implements Reader. The cache
// is replaced only by a complete one, so a broken watch makes it old and never empty.
type Session struct {
	*Client
	// Endpoint is the URL of Omni's API.
	Endpoint string
	// CA is the connection's private CA, as PEM, or "".
	CA string

	watched []resource.Kind
	notify  connection.Notify
	stop    context.CancelFunc
	slots   *connection.Slots

	mu           sync.RWMutex
	cache        *Cache
	installation string
	// down is nil while the cache is current.
	down *progress.Wait
	// interrupt ends the current watches, with a cause.
	interrupt context.CancelCauseFunc
	// changed is closed, and replaced, after each change to the cache or to down.
	changed chan struct{}
}

// Open starts watching in the background.
func Open(settings connection.Settings, watched []resource.Kind, notify connection.Notify) (*Session, error) {
	s := &Session{
		Endpoint: settings.Endpoint,
		CA:       settings.CA,
		watched:  watched,
		notify:   notify,
		slots:    connection.NewSlots(concurrentCalls),
		cache:    &Cache{},
		down:     progress.Waitf(shared.ConnectingReason, "waiting for Omni's first answer"),
		changed:  make(chan struct{}),
	}
	var err error
	if s.Client, err = Dial(settings, grpc.WithChainUnaryInterceptor(s.guardUnary)); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	go s.run(ctx)
	return s, nil
}

// Close implements connection.Session.
func (s *Session) Close() {
	s.stop()
	s.Client.Close()
}

// Installation implements connection.Session with the ID of Omni's account.
func (s *Session) Installation() (string, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.down != nil {
		return "", s.down
	}
	return s.installation, nil
}

// Get implements Reader.
func (s *Session) Get(resourceType resource.Type, id resource.ID) resource.Resource {
	return s.current().Get(resourceType, id)
}

// InCluster implements Reader.
func (s *Session) InCluster(resourceType resource.Type, cluster string) []resource.Resource {
	return s.current().InCluster(resourceType, cluster)
}

func (s *Session) current() *Cache {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.cache
}

func (s *Session) run(ctx context.Context) {
	delay := firstReconnect
	for {
		started := time.Now()
		err := s.connect(ctx)
		if ctx.Err() != nil {
			return
		}
		s.markDown(err)
		if time.Since(started) > callTimeout+slowestReconnect {
			delay = firstReconnect
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
			delay = min(2*delay, slowestReconnect)
		}
	}
}

// connect identifies the installation and follows it until something breaks.
func (s *Session) connect(ctx context.Context) error {
	features, err := safe.StateGetByID[*omnires.FeaturesConfig](ctx, s.State, omnires.FeaturesConfigID)
	if err != nil {
		return err
	}
	account := features.TypedSpec().Value.GetAccount()

	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	err = s.follow(ctx, interrupt, func(cache *Cache) {
		s.update(func() {
			s.cache, s.down, s.interrupt = cache, nil, interrupt
			s.installation = cmp.Or(account.GetId(), account.GetName())
		})
		s.notify()
	})
	return cmp.Or(context.Cause(ctx), err)
}

func (s *Session) markDown(cause error) {
	down := unusable(cause)
	var news bool
	s.update(func() {
		// A message with a new port number in it is no news, and would rewrite every user's status.
		if news = s.down == nil || s.down.Reason != down.Reason; news {
			s.down = down
		}
	})
	if news {
		s.notify()
	}
}

// restart stops trusting the cache and fills a new one.
func (s *Session) restart(cause error) {
	s.mu.RLock()
	interrupt, up := s.interrupt, s.down == nil
	s.mu.RUnlock()
	if up {
		s.markDown(cause)
		interrupt(cause)
	}
}

// guarded makes a call in one of the session's slots. One caller's time-out is the last: the others get a Wait at
// once, and do not tie up workers that clusters on other connections need.
func (s *Session) guarded(ctx context.Context, call func() error) error {
	leave, entered := s.slots.Enter(ctx)
	if !entered {
		return ErrBusy
	}
	defer leave()
	err := call()
	if ctx.Err() == nil && breaksSession(err) {
		s.restart(err)
	}
	return err
}

func (s *Session) guardUnary(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	return s.guarded(ctx, func() error { return invoke(ctx, method, req, reply, conn, options...) })
}

// List asks Omni itself. A list is a stream, to which State gives neither a deadline nor a slot.
func (s *Session) List(ctx context.Context, kind resource.Kind, query state.ListOption) (list resource.List, err error) {
	err = s.guarded(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		list, err = s.State.List(ctx, kind, query)
		return err
	})
	return list, err
}

func (s *Session) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}
