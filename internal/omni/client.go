// Package omni is the client of Omni's API, and the watch cache that a manager's controllers share.
package omni

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync"
	"time"

	"github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/cosi-project/runtime/pkg/state"
	stateclient "github.com/cosi-project/runtime/pkg/state/protobuf/client"
	"github.com/siderolabs/go-api-signature/pkg/client/interceptor"
	"github.com/siderolabs/go-api-signature/pkg/serviceaccount"
	"github.com/siderolabs/omni/client/pkg/client/management"
	"github.com/siderolabs/omni/client/pkg/compression"
	"github.com/siderolabs/omni/client/pkg/constants"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/keepalive"

	"github.com/omnebula/omnebula/internal/connection"
)

const (
	callTimeout      = 20 * time.Second
	slowestReconnect = 10 * time.Second
)

// InitCompression sets up the process-wide codec of patch bodies. It must precede reading or writing one.
var InitCompression = sync.OnceValue(func() error { return compression.InitConfig(true) })

// Client is a connection to Omni. Omni's own constructor cannot trust a private CA, and hides broken
// watches by resuming them, which would make a stale cache look current.
type Client struct {
	State      state.State
	Management *management.Client

	conn *grpc.ClientConn
}

// Dial prepares a client; it connects on the first call. Every unary call gets a deadline.
func Dial(settings connection.Settings, options ...grpc.DialOption) (*Client, error) {
	if err := InitCompression(); err != nil {
		return nil, err
	}
	target, transport, err := parseEndpoint(settings)
	if err != nil {
		return nil, err
	}
	if _, err := serviceaccount.Decode(settings.Credential); err != nil {
		// The decoder's error may quote the key.
		return nil, errors.New("the credential is not an Omni service-account key; use the value of OMNI_SERVICE_ACCOUNT_KEY that `omnictl serviceaccount create` prints")
	}
	signer := interceptor.New(interceptor.Options{ServiceAccountBase64: settings.Credential})
	reconnect := backoff.DefaultConfig
	reconnect.MaxDelay = slowestReconnect

	conn, err := grpc.NewClient(target, append(options,
		grpc.WithTransportCredentials(transport),
		grpc.WithChainUnaryInterceptor(countCalls(settings.Metrics), withDeadline, signer.Unary()),
		grpc.WithChainStreamInterceptor(countStreams(settings.Metrics), signer.Stream()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(constants.GRPCMaxMessageSize), grpc.UseCompressor(gzip.Name)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: time.Minute, Timeout: callTimeout}),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: callTimeout}),
	)...)
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", settings.Endpoint, err)
	}
	return &Client{
		State:      state.WrapCore(stateclient.NewAdapter(v1alpha1.NewStateClient(conn), stateclient.WithDisableWatchRetry())),
		Management: management.NewClient(conn),
		conn:       conn,
	}, nil
}

// Close ends all calls and watches.
func (c *Client) Close() {
	_ = c.conn.Close() // It fails only if already closed.
}

func parseEndpoint(settings connection.Settings) (string, credentials.TransportCredentials, error) {
	endpoint, err := url.Parse(settings.Endpoint)
	if err != nil || endpoint.Hostname() == "" {
		return "", nil, fmt.Errorf("endpoint %q is not a URL such as https://omni.example.com", settings.Endpoint)
	}
	port, transport := "443", credentials.NewTLS(settings.TLSConfig())
	switch endpoint.Scheme {
	case "https":
	case "http", "grpc":
		port, transport = "80", insecure.NewCredentials()
	default:
		return "", nil, fmt.Errorf("endpoint %q must start with https://, or with http:// or grpc:// for plain text", settings.Endpoint)
	}
	if endpoint.Port() != "" {
		port = endpoint.Port()
	}
	return "dns:///" + net.JoinHostPort(endpoint.Hostname(), port), transport, nil
}

func withDeadline(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return invoke(ctx, method, req, reply, conn, options...)
}
