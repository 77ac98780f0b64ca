// Package renewal keeps a kubeconfig with one of Omni's tokens current in a Secret. Omni cannot revoke a
// token, so one is asked for only when it is needed.
package renewal

import (
	"time"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	// pause keeps a token that is due as it arrives, as when Omni's clock is behind, from being replaced without end.
	pause = 10 * time.Second
	// refusalRetry is how long a failure to get a token stands.
	refusalRetry = 15 * time.Second
)

// Wish is what a stored kubeconfig should be.
type Wish struct {
	omni.KubeconfigRequest
	ClusterUUID, CA string
	// RenewBefore is how long before its end a token of the requested lifetime is due. Zero means half-way.
	RenewBefore time.Duration
}

// Fits reports whether a kubeconfig is for the wanted cluster and CA.
func (w Wish) Fits(kubeconfig omni.Kubeconfig) bool {
	return kubeconfig.ClusterUUID == w.ClusterUUID && kubeconfig.CA == w.CA
}

// Due returns when a token that fits has run its course. It goes by the life that Omni gave, which may be shorter than was asked.
func (w Wish) Due(kubeconfig omni.Kubeconfig) time.Time {
	life := kubeconfig.Expires.Sub(kubeconfig.Issued)
	switch {
	case w.RenewBefore == 0:
		return kubeconfig.Expires.Add(-life / 2)
	case life < w.Lifetime:
		return kubeconfig.Expires.Add(-time.Duration(float64(w.RenewBefore) * life.Seconds() / w.Lifetime.Seconds()).Round(time.Second))
	default:
		return kubeconfig.Expires.Add(-w.RenewBefore)
	}
}

// Pace spaces out the requests for one Secret. The zero value is ready, and losing it costs at most one early request.
type Pace struct {
	issuedAt, failedAt time.Time
	failure            string
}

// RenewAt returns when to replace a stored kubeconfig: when it is due, or as soon as may be if it no longer
// fits. A token does not say all that it was requested with, so the caller tells whether that is still the same.
func (p *Pace) RenewAt(wish Wish, stored omni.Kubeconfig, sameRequest bool) time.Time {
	if stored.Token == "" {
		return time.Time{}
	}
	earliest := p.issuedAt.Add(pause)
	if due := wish.Due(stored); sameRequest && wish.Fits(stored) && due.After(earliest) {
		return due
	}
	return earliest
}

// Issue calls ask, unless that failed a moment ago. A failure is a progress.Wait with the given reason.
func (p *Pace) Issue(now time.Time, reason string, ask func() (omni.Kubeconfig, error)) (omni.Kubeconfig, error) {
	if now.Sub(p.failedAt) >= refusalRetry {
		kubeconfig, err := ask()
		if err == nil {
			return kubeconfig, nil
		}
		p.failedAt, p.failure = now, err.Error()
	}
	return omni.Kubeconfig{}, progress.Waitf(reason, "Omni issued no token: %s", p.failure).RetryAfter(refusalRetry)
}

// Stored notes that a new token has reached its Secret.
func (p *Pace) Stored(now time.Time) { p.issuedAt = now }
