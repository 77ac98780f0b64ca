// Package openchami simulates a site that runs OpenCHAMI: its services behind one gateway, its nodes and their BMCs.
//
// SMD and boot-service are held to exchanges recorded from the real ones; the others follow their sources.
// The simulators keep the traps of the real services, and share no code with the providers' client.
package openchami

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Service names a simulator. It is the first word of a method in Calls.
type Service string

// Stack is a service that serves boot scripts: BootService or BSS.
type Stack = Service

// The services.
const (
	SMD          Service = "smd"
	BootService  Service = "boot-service"
	BSS          Service = "bss"
	Metadata     Service = "metadata-service"
	CloudInit    Service = "cloud-init"
	PowerControl Service = "power-control"
	TokenSmith   Service = "tokensmith"
	Redfish      Service = "redfish"
)

// Services lists all services.
func Services() []Service {
	return []Service{SMD, BootService, BSS, Metadata, CloudInit, PowerControl, TokenSmith, Redfish}
}

// Where the services are, below Server.URL.
const (
	SMDPath         = "/hsm/v2"
	BootServicePath = "/boot-service"
	BSSPath         = "/boot/v1"
	MetadataPath    = "/metadata-service"
	CloudInitPath   = "/cloud-init"
	PowerPath       = "/power-control/v1"
	TokenSmithPath  = "/tokensmith"
)

// Options configure a Server. All may be left out.
type Options struct {
	Nodes []Node
	// Stack is the service that the nodes boot from; both are served. The default is BootService.
	Stack Stack
	// SyncInterval is how often the services refresh what they copy: boot-service its nodes, the metadata
	// servers the groups, and power-control the power states. Zero keeps them current; if it is negative, only Sync does.
	SyncInterval time.Duration
	// Now is the clock. The default is time.Now.
	Now func() time.Time
	// Intercept stands around every call that Calls counts. It may leave out serve, which returns the HTTP status.
	// Unless it has called serve and returns true, the connection is dropped.
	Intercept func(method string, r *http.Request, body []byte, serve func() int) bool
}

// Server is a running site. Its methods panic if given a node that it does not have.
type Server struct {
	options   Options
	authority *authority
	client    *http.Client
	servers   []*http.Server

	url, tokenSmithURL, bmcAddress string

	// mu guards all below, and is held through each call.
	mu       sync.Mutex
	traffic  traffic
	hosts    map[string]*host
	smd      inventory
	boot     bootService
	bss      map[string]bssEntry
	metadata metadata
	copies   copies
	tokens   tokens
	// transitions are power-control's, and sessions the BMCs' tokens, both by ID.
	transitions map[string]transition
	sessions    map[string]string
}

// Start listens on free loopback ports.
func Start(options Options) (*Server, error) {
	options.Stack = cmp.Or(options.Stack, BootService)
	if options.Stack != BootService && options.Stack != BSS {
		return nil, fmt.Errorf("nodes boot from %s or %s, not from %s", BootService, BSS, options.Stack)
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	authority, err := newAuthority()
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: options, authority: authority,
		client:  &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority.pool, MinVersion: tls.VersionTLS12}}},
		traffic: newTraffic(), hosts: map[string]*host{}, smd: newInventory(), bss: map[string]bssEntry{},
		copies: newCopies(), tokens: newTokens(), transitions: map[string]transition{}, sessions: map[string]string{},
	}
	s.boot, s.metadata = s.newBootService(), s.newMetadata()
	if err := s.listenAll(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.AddNodes(options.Nodes...)
	s.addSiteEntries()
	s.Sync()
	return s, nil
}

func (s *Server) listenAll() error {
	gateway, identity, bmcs := http.NewServeMux(), http.NewServeMux(), http.NewServeMux()
	s.routeSMD(router{s, gateway, SMD, SMDPath})
	s.routeBootService(router{s, gateway, BootService, BootServicePath})
	s.routeBSS(router{s, gateway, BSS, BSSPath})
	s.routeMetadata(router{s, gateway, Metadata, MetadataPath})
	s.routeCloudInit(router{s, gateway, CloudInit, CloudInitPath})
	s.routePower(router{s, gateway, PowerControl, PowerPath})
	s.routeTokenSmith(router{s, gateway, TokenSmith, TokenSmithPath})
	s.routeTokenSmith(router{s, identity, TokenSmith, ""})
	s.routeRedfish(router{s, bmcs, Redfish, redfishPath})

	gatewayAddress, gatewayErr := s.listen(gateway, s.authority.gatewayConfig())
	identityAddress, identityErr := s.listen(identity, s.authority.serverConfig(tls.VerifyClientCertIfGiven))
	bmcAddress, bmcErr := s.listen(bmcs, s.authority.serverConfig(tls.NoClientCert))
	named := strings.NewReplacer("127.0.0.1", "https://"+gatewayName)
	s.url, s.tokenSmithURL, s.bmcAddress = named.Replace(gatewayAddress), named.Replace(identityAddress), bmcAddress
	return errors.Join(gatewayErr, identityErr, bmcErr)
}

func (s *Server) listen(handler http.Handler, config *tls.Config) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
	s.servers = append(s.servers, server)
	go func() { _ = server.Serve(tls.NewListener(listener, config)) }() // It ends only with Close.
	return listener.Addr().String(), nil
}

// Close ends all connections.
func (s *Server) Close() (err error) {
	s.client.CloseIdleConnections()
	for _, server := range s.servers {
		err = errors.Join(err, server.Close())
	}
	return err
}

// URL is the gateway's. Like a real one, it answers only to its host name.
func (s *Server) URL() string { return s.url }

// TokenSmithURL is TokenSmith's own listener, the only one that sees client certificates.
func (s *Server) TokenSmithURL() string { return s.tokenSmithURL }

// CA is the PEM certificate of the authority behind the gateway, TokenSmith and the BMCs.
func (s *Server) CA() []byte { return s.authority.PEM() }

// Client trusts CA, and sends no token.
func (s *Server) Client() *http.Client { return s.client }

func (s *Server) now() time.Time { return s.options.Now().UTC() }

// lock takes the lock and catches up with the clock. Use it as `defer s.lock()()`.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	s.syncIfDue()
	return s.mu.Unlock
}
