// Package opennebula is a client of OpenNebula's XML-RPC API, with one shared view of the VM pool per session.
package opennebula

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"

	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/metrics"
)

// Filters of the pool calls.
const (
	allVisible = -2
	anyID      = -1
	notDone    = -1
)

// client makes single calls. It uses goca for the wire only: goca's template writer corrupts values,
// and its VM type rejects states that newer releases have.
type client struct {
	rpc     *goca.Client
	timeout time.Duration
	route   route
	metrics *metrics.Connection
	// password may be a login token.
	password string
}

func newClient(settings connection.Settings, timeout time.Duration) (*client, error) {
	endpoint, err := url.Parse(settings.Endpoint)
	if err != nil || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, errors.New("spec.endpoint must be an http or https URL, such as https://one.example.com/RPC2")
	}
	_, password, ok := splitCredential(settings.Credential)
	if !ok {
		return nil, errors.New("the Secret's value must be one line of the form user:password")
	}
	proxy, err := proxyOf(settings)
	if err != nil {
		return nil, err
	}
	httpClient := &http.Client{
		Transport: &http.Transport{
			Proxy:                  proxy,
			OnProxyConnectResponse: checkTunnel,
			TLSClientConfig:        settings.TLSConfig(),
			// oned has 15 connections for the whole cloud, and an idle one occupies a place.
			DisableKeepAlives: true,
		},
		// The password is in the body, which a redirect would carry elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	config := goca.OneConfig{Endpoint: settings.Endpoint, Token: settings.Credential}
	return &client{
		rpc: goca.NewClient(config, httpClient), timeout: timeout, password: password, metrics: settings.Metrics,
		route: route{host: strings.ToLower(endpoint.Host), proxy: settings.Proxy},
	}, nil
}

// call makes one call with a deadline. Its error is always an *Error.
func (c *client) call(ctx context.Context, method string, args ...any) (response *goca.Response, err error) {
	count := c.metrics.Call(ctx, "opennebula", method)
	defer func() { count(outcomeOf(err)) }()
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})

	defer func() {
		// goca indexes the reply without checking its length.
		if recover() != nil {
			response, err = nil, &Error{Kind: Unanswered, Message: notOpenNebula}
		}
	}()
	if response, err = c.rpc.CallContext(ctx, method, args...); err != nil {
		return nil, c.explain(err, connected.Load())
	}
	return response, nil
}

// read makes a call that answers with an XML document, and decodes it.
func (c *client) read(ctx context.Context, document any, method string, args ...any) error {
	response, err := c.call(ctx, method, args...)
	if err != nil {
		return err
	}
	if err := xml.Unmarshal([]byte(response.Body()), document); err != nil {
		return &Error{Kind: Unanswered, Message: fmt.Sprintf("the answer to %s is unreadable: %v", method, err)}
	}
	return nil
}

func outcomeOf(err error) metrics.Outcome {
	switch KindOf(err) {
	case "":
		return metrics.OK
	case Unanswered, NotSent:
		return metrics.Failed
	case Unauthenticated, Forbidden:
		return metrics.Denied
	default:
		return metrics.Refused
	}
}
