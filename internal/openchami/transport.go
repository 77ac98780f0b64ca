package openchami

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/metrics"
)

const (
	// maxReply bounds one object, and maxList a whole inventory: 10,000 nodes take about 5 MiB.
	maxReply = 1 << 20
	maxList  = 128 << 20
)

// peer sends single requests to one server, and turns what can go wrong on the way into an *Error.
type peer struct {
	// name starts every message.
	name string
	// caField is where the user names the authority of the server's certificate.
	caField   string
	transport *http.Transport
	timeout   time.Duration
	// label is the service's name in metrics.
	label   string
	metrics *metrics.Connection
}

func newTransport(config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config,
		MaxIdleConnsPerHost: concurrentCalls, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxReply,
	}
}

func trusting(ca string) *tls.Config { return connection.Settings{CA: ca}.TLSConfig() }

// send returns a response whose body has been read. It follows no redirect, so credentials go nowhere else.
func (p peer) send(request *http.Request, limit int64) (*http.Response, []byte, error) {
	count := p.metrics.Call(request.Context(), p.label, request.Method)
	response, body, err := p.exchange(request, limit)
	count(outcomeOf(response, err))
	return response, body, err
}

func outcomeOf(response *http.Response, err error) metrics.Outcome {
	kind := KindOf(err)
	if err == nil {
		if response.StatusCode < http.StatusBadRequest {
			return metrics.OK
		}
		kind = kindOfStatus(response.StatusCode)
	}
	switch kind {
	case Unanswered, NotSent, Busy:
		return metrics.Failed
	case Unauthenticated, Forbidden:
		return metrics.Denied
	default:
		return metrics.Refused
	}
}

func (p peer) exchange(request *http.Request, limit int64) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeout(request.Context(), p.timeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})

	response, err := p.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, nil, p.networkFailure(err, connected.Load())
	}
	defer func(body io.Closer) { _ = body.Close() }(response.Body)
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, nil, p.networkFailure(err, true)
	}
	if int64(len(body)) > limit {
		return nil, nil, failure(Unanswered, "%s: the answer is larger than the limit of %d MiB", p.name, limit>>20)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, body, nil
}

func (p peer) networkFailure(err error, connected bool) error {
	cause := quotable(connection.DescribeNetworkError(err, p.caField))
	alert, _ := errors.AsType[*net.OpError](err)
	switch {
	case alert != nil && alert.Op == "remote error" && len(p.transport.TLSClientConfig.Certificates) > 0:
		return failure(Unauthenticated, "%s refuses the client certificate (%s)", p.name, cause)
	case connected:
		return failure(Unanswered, "%s: %s", p.name, cause)
	default:
		return failure(NotSent, "%s: %s", p.name, cause)
	}
}

// concurrentCalls is how many calls a session has under way to its services, and again to its BMCs.
const concurrentCalls = 6

func enter(ctx context.Context, slots *connection.Slots, awaited string) (leave func(), err error) {
	leave, entered := slots.Enter(ctx)
	if !entered {
		return nil, failure(Busy, "waiting for other calls to %s to end", awaited)
	}
	return leave, nil
}
