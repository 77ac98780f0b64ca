// Package console serves the web console and its JSON API. It has no powers of its own: a local console acts with
// its user's kubeconfig, and a shared one with the ID token of whoever is calling. internal/lifecycle decides the rest.
package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/omnebula/omnebula/internal/console/web"
)

const (
	healthPath = "/healthz"

	maxHeaderBytes  = 64 << 10
	readTimeout     = 30 * time.Second
	requestTimeout  = 30 * time.Second
	writeTimeout    = 90 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 10 * time.Second
)

// Options configure a Console.
type Options struct {
	// Kubernetes is the management cluster. With OIDC, its credentials are dropped.
	Kubernetes *rest.Config
	// URL is the scheme and host under which browsers reach the console.
	URL string
	// Namespace is the one that the page starts in.
	Namespace string
	// TenantNamespaces are tried for a user who may not list namespaces.
	TenantNamespaces []string
	// CatalogNamespaces are searched for service plans for a user who may not list them everywhere.
	CatalogNamespaces []string
	// OIDC makes the console a shared one.
	OIDC *OIDC
	// APIToken, if set, is a bearer token with which programs call a local console.
	APIToken string
	// Log and Clock are optional.
	Log   *slog.Logger
	Clock clock.Clock
}

// Console is an http.Handler.
type Console struct {
	http.Handler

	options  Options
	url      *url.URL
	log      *slog.Logger
	clock    clock.Clock
	sessions *sessions
	streams  streamCounts

	// A local console has an owner and links; a shared one has an issuer.
	owner  *caller
	links  links
	issuer *issuer
}

// New checks the options and, for a shared console, asks the issuer for its settings.
func New(ctx context.Context, options Options) (c *Console, err error) {
	c = &Console{options: options, sessions: newSessions(), clock: options.Clock, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler))}
	if c.clock == nil {
		c.clock = clock.RealClock{}
	}
	if c.url, err = parseURL(options.URL, options.OIDC != nil); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	if options.OIDC == nil {
		c.owner, err = newCaller(options.Kubernetes)
	} else {
		err = c.share(ctx, mux)
	}
	if err != nil {
		return nil, err
	}
	c.addAPI(mux)
	mux.HandleFunc("GET "+healthPath, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.Handle("/api/", unknownRoute(mux))
	mux.Handle("/auth/", http.NotFoundHandler())
	mux.Handle("/", servePages(web.Files()))
	c.Handler = c.guard(mux)
	return c, nil
}

func (c *Console) share(ctx context.Context, mux *http.ServeMux) (err error) {
	if c.options.APIToken != "" {
		return errors.New("a shared console takes no token of its own: programs send an ID token")
	}
	// Plain HTTP would show the tokens to the network, or is kubectl's proxy, which lends its own credentials.
	if !rest.IsConfigTransportTLS(*c.options.Kubernetes) {
		return fmt.Errorf("a shared console needs an API server with https, and %s has none", c.options.Kubernetes.Host)
	}
	c.options.Kubernetes = rest.AnonymousClientConfig(c.options.Kubernetes)
	mux.HandleFunc("GET "+loginPath, c.login)
	mux.HandleFunc("GET "+callbackPath, c.callback)
	c.issuer, err = discoverIssuer(ctx, *c.options.OIDC, c.url.String()+callbackPath, c.clock.Now)
	return err
}

func parseURL(raw string, shared bool) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSuffix(raw, "/"))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" ||
		*address != (url.URL{Scheme: address.Scheme, Host: address.Host}) {
		return nil, fmt.Errorf("the console's URL must be a scheme and a host with no path, such as https://console.example.com, not %q", raw)
	}
	switch {
	case isLoopback(address.Hostname()):
	case !shared:
		return nil, errNotLoopback(address.Host)
	case address.Scheme != "https":
		return nil, fmt.Errorf("the console's URL must begin with https://, or sessions could be read on the way: %s", raw)
	}
	return address, nil
}

func errNotLoopback(address string) error {
	return fmt.Errorf("%s is not a loopback address: a console that others can reach must sign them in with OIDC", address)
}

// Listen opens the console's port. Unless the console is shared, it refuses any address but loopback, before binding it.
func Listen(address string, shared bool) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is no address to listen on: write host:port, such as 127.0.0.1:8080", address)
	}
	if !shared && !isLoopback(host) {
		return nil, errNotLoopback(address)
	}
	return net.Listen("tcp", address)
}

// Serve answers until ctx ends. It then ends the event streams, and gives other requests time to finish.
func (c *Console) Serve(ctx context.Context, listener net.Listener) error {
	if address, ok := listener.Addr().(*net.TCPAddr); c.issuer == nil && (!ok || !address.IP.IsLoopback()) {
		return errors.Join(errNotLoopback(listener.Addr().String()), listener.Close())
	}
	server := &http.Server{
		Handler: c, ErrorLog: slog.NewLogLogger(c.log.Handler(), slog.LevelWarn),
		MaxHeaderBytes: maxHeaderBytes, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context {
			// client-go would log an error for each call that a closed tab cuts short.
			quiet := logr.NewContext(context.WithoutCancel(ctx), logr.Discard())
			return context.WithValue(quiet, stoppingKey{}, ctx.Done())
		},
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

type stoppingKey struct{}

// stopping is closed when the server that took the request shuts down.
func stopping(ctx context.Context) <-chan struct{} {
	done, _ := ctx.Value(stoppingKey{}).(<-chan struct{})
	return done
}
