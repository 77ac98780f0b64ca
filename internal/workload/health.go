package workload

import (
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	probeTimeout = 10 * time.Second
	// probeValidity is how long an answer, or the lack of one, is believed.
	probeValidity = 5 * time.Second
)

// health remembers whether a cluster answers, so that a dead one costs its many users one time-out between them.
type health struct {
	probe func(context.Context) error

	mu      sync.Mutex
	failure error
	at      time.Time
	probing chan struct{}
}

// check waits for a probe only while the cluster is not known to be down.
func (h *health) check(ctx context.Context) error {
	probing, failure := h.refresh()
	if failure != nil || probing == nil {
		return failure
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-probing:
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failure
}

// refresh starts a probe if the last is old. It returns the one under way, if any, and what the last one found.
func (h *health) refresh() (<-chan struct{}, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.probing == nil && time.Since(h.at) >= probeValidity {
		h.probing = make(chan struct{})
		go h.run()
	}
	return h.probing, h.failure
}

func (h *health) run() {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	err := h.probe(ctx)

	h.mu.Lock()
	defer h.mu.Unlock()
	close(h.probing)
	h.failure, h.at, h.probing = err, time.Now(), nil
}

// Words returns the cause of a failed call without what changes from one try to the next, such as a local port.
func Words(err error) string {
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return "no answer in time"
	}
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot look up " + failure.Name
	}
	if failure, ok := errors.AsType[x509.CertificateInvalidError](err); ok && failure.Reason == x509.Expired {
		return "its certificate has expired or is not yet valid"
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Err.Error()
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err.Error()
	}
	if apierrors.IsUnauthorized(err) {
		return "it does not accept the kubeconfig's credentials"
	}
	return err.Error()
}
