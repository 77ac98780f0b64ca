package connection

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/metrics"
	"github.com/omnebula/omnebula/internal/progress"
)

// seriesLocked starts a connection's series only while the cache has the connection. A caller with an
// older copy could otherwise bring back a session and series that nothing would end.
func (p *Pool[S]) seriesLocked(ctx context.Context, key client.ObjectKey) (*metrics.Connection, error) {
	if series := p.series[key]; series != nil {
		return series, nil
	}
	switch err := p.cache.Get(ctx, key, p.kind.New()); {
	case apierrors.IsNotFound(err):
		return nil, progress.Waitf(shared.ConnectionNotFoundReason, "it no longer exists")
	case err != nil:
		return nil, fmt.Errorf("reading %s %s: %w", p.kind.Name, key.Name, err)
	}
	p.series[key] = metrics.OpenConnection(p.kind.Name, key.Namespace, key.Name)
	return p.series[key], nil
}

// publish says where scrapes learn of a connection's health from now on.
func (p *Pool[S]) publish(ctx context.Context, key client.ObjectKey, health func() metrics.Health) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	series, err := p.seriesLocked(ctx, key)
	if err == nil {
		series.SetHealth(health)
	}
	return err
}

// unusable is the health of a connection whose settings open no session.
func unusable() metrics.Health { return metrics.Health{Known: true} }

// healthOf counts a session as up while it reaches the pinned installation, or any before one is pinned.
func healthOf(session Session, pinned string) func() metrics.Health {
	return func() metrics.Health {
		installation, err := session.Installation()
		return metrics.Health{
			Known:            !progress.HasReason(err, shared.ConnectingReason),
			Up:               err == nil && installation != "" && (pinned == "" || pinned == installation),
			CredentialExpiry: expiryOf(session),
		}
	}
}
