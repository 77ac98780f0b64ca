package localcluster

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

// probeTimeout replaces a probe's own, which is set for a Pod that has CPU reserved for it.
const probeTimeout = 10 * time.Second

var probeClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// probe updates the pod's readiness, and returns why it is not ready.
func (p *pod) probe(ctx context.Context) error {
	err := p.check(ctx)
	if err == nil {
		p.failedProbes = 0
		p.ready.Store(true)
		return nil
	}
	p.failedProbes++
	if probe := p.container().ReadinessProbe; probe != nil && p.ready.Load() && p.failedProbes < probe.FailureThreshold {
		return nil
	}
	p.ready.Store(false)
	return err
}

// check runs the readiness probe. Without one, a program is ready once it listens for its webhooks, if it has any.
func (p *pod) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if probe := httpProbe(p.container()); probe != nil {
		return getOK(ctx, "http://"+address(p.ports.named(healthPort))+"/"+strings.TrimPrefix(probe.Path, "/"))
	}
	if p.ports.named(webhookPort) == 0 || p.ready.Load() {
		return nil
	}
	connection, err := (&net.Dialer{}).DialContext(ctx, "tcp", address(p.ports.named(webhookPort)))
	if err != nil {
		return err
	}
	return connection.Close()
}

func getOK(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	response, err := probeClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}
