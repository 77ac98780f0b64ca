// Package omni simulates an Omni installation: its gRPC API, its controllers and its Kubernetes proxy.
//
// Clients reach it over TLS with Omni's own client. Machines attach in process, through a Session.
// It does not allocate from machine classes: such requests are
// validated and stored, and stay pending.
package omni

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/cosi-project/runtime/pkg/state/impl/inmem"
	"github.com/cosi-project/runtime/pkg/state/impl/namespaced"
	stateserver "github.com/cosi-project/runtime/pkg/state/protobuf/server"
	"github.com/siderolabs/omni/client/api/omni/management"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	_ "google.golang.org/grpc/encoding/gzip" // Omni's client compresses its calls.
	"google.golang.org/grpc/keepalive"

	"github.com/omnebula/omnebula/internal/sandbox/privateca"
)

// Never is the disconnection delay that keeps a silent machine connected for ever.
const Never time.Duration = -1

const (
	defaultDisconnectAfter = 10 * time.Second
	defaultEtcdAuditAfter  = 2 * time.Second
	// watchHistory is the number of events kept per type, enough for a burst from thousands of machines.
	watchHistory = 1 << 15
)

// Options configure a Server. The zero value is valid.
type Options struct {
	// Address is the local IPv4 address to listen on. The default is 127.0.0.1.
	Address netip.Addr
	// Workloads runs the API servers of the clusters. If nil, clusters behave as usual but have no
	// API server, and the Kubernetes proxy answers 503 for them.
	Workloads Workloads
	// DisconnectAfter is how long a silent machine still counts as connected, or Never.
	// The default is 10 seconds; a real Omni takes 275.
	DisconnectAfter time.Duration
	// EtcdAuditAfter is how long the etcd member of a machine that left without a wipe lingers.
	// The default is 2 seconds; a real Omni takes about a minute.
	EtcdAuditAfter time.Duration
	// Logger receives the simulator's own failures. The default discards them.
	Logger *slog.Logger
	// GRPC are further options of the API's server. Chained interceptors see the calls that were accepted.
	GRPC []grpc.ServerOption
}

// Server is a running simulated Omni.
type Server struct {
	options    Options
	endpoint   string
	proxyURL   string
	caPEM      []byte
	operator   string
	signingKey *rsa.PrivateKey
	accounts   accounts
	wire       *wire
	store      state.State

	wake    chan struct{}
	cancel  context.CancelFunc
	running sync.WaitGroup

	// mu orders API writes, machine reports and controller passes, and guards the fields below.
	mu              sync.Mutex
	disconnectAfter time.Duration
	joined          uint32
	upgradeFaults   upgradeFaults
	machines        map[string]*Session
	members         map[string]*member
	clusters        map[string]*cluster
	history         map[string]*ControlPlaneHistory
	published       map[resourceKey]resource.Resource
}

// Start runs a simulator on free ports until ctx ends or Close is called.
func Start(ctx context.Context, options Options) (*Server, error) {
	s := newServer(options)
	certificate, err := s.createCredentials()
	if err != nil {
		return nil, fmt.Errorf("creating credentials: %w", err)
	}
	if err := s.seed(ctx); err != nil {
		return nil, fmt.Errorf("creating the initial resources: %w", err)
	}
	api, err := s.listen(ctx)
	if err != nil {
		return nil, err
	}
	proxy, err := s.listen(ctx)
	if err != nil {
		return nil, errors.Join(err, api.Close())
	}
	s.endpoint, s.proxyURL = "https://"+api.Addr().String(), "https://"+proxy.Addr().String()

	ctx, s.cancel = context.WithCancel(ctx)
	s.serveAPI(ctx, api, certificate)
	s.serveProxy(ctx, proxy, certificate)
	s.running.Go(func() { s.runControllers(ctx) })
	return s, nil
}

// Close stops the simulator and its workload API servers, and waits for them.
func (s *Server) Close() {
	s.cancel()
	s.running.Wait()
}

// Endpoint is the URL of the API, for OMNI_ENDPOINT. Machines join at the same address.
func (s *Server) Endpoint() string { return s.endpoint }

// ProxyURL is the URL of the Kubernetes proxy, which all clusters share.
func (s *Server) ProxyURL() string { return s.proxyURL }

// CA is the PEM certificate of the private CA behind the API and the Kubernetes proxy.
func (s *Server) CA() []byte { return s.caPEM }

// ServiceAccountKey is the key of a service account with the Operator role, for OMNI_SERVICE_ACCOUNT_KEY.
func (s *Server) ServiceAccountKey() string { return s.operator }

// State gives the access that an administrator has in Omni's UI. Writes are validated like any
// others; calls are neither counted nor subject to faults.
func (s *Server) State() state.State {
	return state.WrapCore(&guardedState{CoreState: s.store, server: s, as: &account{identity: "admin@omni.invalid", role: RoleAdmin}})
}

// SetDisconnectAfter changes Options.DisconnectAfter, also for machines that are already silent.
// Zero restores the delay that the server started with.
func (s *Server) SetDisconnectAfter(delay time.Duration) {
	s.update(func() { s.disconnectAfter = cmp.Or(delay, s.options.DisconnectAfter) })
}

func newServer(options Options) *Server {
	options.Address = cmp.Or(options.Address, netip.MustParseAddr("127.0.0.1"))
	options.DisconnectAfter = cmp.Or(options.DisconnectAfter, defaultDisconnectAfter)
	options.EtcdAuditAfter = cmp.Or(options.EtcdAuditAfter, defaultEtcdAuditAfter)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	build := inmem.NewStateWithOptions(inmem.WithHistoryMaxCapacity(watchHistory))
	return &Server{
		options:         options,
		wire:            newWire(),
		store:           state.WrapCore(namespaced.NewState(func(ns resource.Namespace) state.CoreState { return build(ns) })),
		wake:            make(chan struct{}, 1),
		disconnectAfter: options.DisconnectAfter,
		machines:        map[string]*Session{},
		members:         map[string]*member{},
		clusters:        map[string]*cluster{},
		history:         map[string]*ControlPlaneHistory{},
		published:       map[resourceKey]resource.Resource{},
	}
}

func (s *Server) createCredentials() (certificate tls.Certificate, err error) {
	if s.operator, err = s.NewServiceAccount("omnebula", RoleOperator); err != nil {
		return certificate, err
	}
	if s.signingKey, err = rsa.GenerateKey(rand.Reader, 2048); err != nil {
		return certificate, err
	}
	authority, err := privateca.New("omni", s.options.Address.AsSlice())
	if err != nil {
		return certificate, err
	}
	s.caPEM = authority.PEM()
	return authority.Serving, nil
}

func (s *Server) listen(ctx context.Context) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(s.options.Address, 0).String())
}

func (s *Server) serveAPI(ctx context.Context, listener net.Listener, certificate tls.Certificate) {
	server := grpc.NewServer(append([]grpc.ServerOption{
		grpc.Creds(credentials.NewServerTLSFromCert(&certificate)),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.UnaryInterceptor(s.interceptUnary),
		grpc.StreamInterceptor(s.interceptStream),
	}, s.options.GRPC...)...)
	v1alpha1.RegisterStateServer(server, stateserver.NewState(&guardedState{CoreState: s.store, server: s}))
	management.RegisterManagementServiceServer(server, &managementService{server: s})
	s.serve(ctx, func() error { return server.Serve(listener) }, server.Stop)
}

func (s *Server) serveProxy(ctx context.Context, listener net.Listener, certificate tls.Certificate) {
	server := &http.Server{
		Handler:           http.HandlerFunc(s.proxy),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelDebug),
	}
	s.serve(ctx, func() error { return server.ServeTLS(listener, "", "") }, func() { _ = server.Close() })
}

func (s *Server) serve(ctx context.Context, run func() error, stop func()) {
	s.running.Go(func() {
		if err := run(); ctx.Err() == nil {
			s.options.Logger.Error("Stopped serving", "error", err)
		}
	})
	s.running.Go(func() {
		<-ctx.Done()
		stop()
	})
}

// update makes a change under the lock and has the controllers look at it.
func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	signal(s.wake)
}

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
