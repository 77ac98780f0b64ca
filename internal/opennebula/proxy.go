package opennebula

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"

	"github.com/omnebula/omnebula/internal/connection"
)

var errProxyCredential = errors.New("the proxy wants a credential, or another one; spec.proxy.secretRef names it")

// proxyOf returns the connection's proxy, or else that of the environment.
func proxyOf(settings connection.Settings) (func(*http.Request) (*url.URL, error), error) {
	if settings.Proxy == "" {
		return http.ProxyFromEnvironment, nil
	}
	proxy, err := url.Parse(settings.Proxy)
	if err != nil || (proxy.Scheme != "http" && proxy.Scheme != "https") || proxy.Hostname() == "" || proxy.User != nil {
		return nil, errors.New("spec.proxy.url must be an http or https URL with no credentials in it")
	}
	if settings.ProxyCredential != "" {
		user, password, ok := splitCredential(settings.ProxyCredential)
		if !ok {
			return nil, errors.New("the value of the proxy's Secret must be one line of the form user:password")
		}
		proxy.User = url.UserPassword(user, password)
	}
	return http.ProxyURL(proxy), nil
}

func splitCredential(credential string) (user, password string, ok bool) {
	user, password, _ = strings.Cut(credential, ":")
	return user, password, user != "" && password != "" && !strings.ContainsAny(credential, "\r\n")
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusProxyAuthRequired:
		return errProxyCredential
	default:
		return fmt.Errorf("the proxy opens no tunnel (HTTP status %d)", response.StatusCode)
	}
}

// explain classifies a failure, and names the proxy where that may be the cause.
func (c *client) explain(err error, connected bool) *Error {
	failure := classify(err, connected)
	if wire, ok := errors.AsType[*gocaerrors.ClientError](err); ok && wire.HttpResp != nil && wire.HttpResp.StatusCode == http.StatusProxyAuthRequired {
		failure = &Error{Kind: NotSent, Message: errProxyCredential.Error()}
	}
	if c.route.proxy != "" && (failure.Kind == NotSent || failure.Kind == Unanswered) {
		return &Error{Kind: failure.Kind, Message: "through " + c.route.proxy + ": " + failure.Message}
	}
	return failure
}
