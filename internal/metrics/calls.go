// Package metrics holds the providers' Prometheus metrics, which each manager serves with controller-runtime's own.
// No label takes a value from a back end's answer, an address or a credential.
package metrics

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Outcome is how a call ended.
type Outcome string

// Refused is part of normal work, as when a look finds nothing or a write loses a race.
const (
	// OK means that the back end did what was asked.
	OK Outcome = "ok"
	// Refused means that the back end understood the call and said no.
	Refused Outcome = "refused"
	// Denied means that the credential is wrong, or lacks a right.
	Denied Outcome = "denied"
	// Failed means that there was no usable answer.
	Failed Outcome = "failed"
)

var (
	calls = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "omnebula_backend_calls_total",
		Help: "Calls to back ends, by how they ended.",
	}, slices.Concat(connectionLabels, []string{"service", "operation", "outcome"}))

	callDuration = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "omnebula_backend_call_duration_seconds",
		Help: "Time from the start of a call to a back end until its answer or failure.",
		// Calls have a deadline of 20 seconds.
		Buckets: []float64{0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20},
	}, slices.Concat(connectionLabels, []string{"service"}))
)

func init() {
	metrics.Registry.MustRegister(calls, callDuration, connections, timeToReady, trackers)
}

// Call starts the clock of one call, and returns the function that counts it. Service and operation must be
// constants of the program. A call that ctx's owner gave up says nothing about the back end, and is not counted.
func (c *Connection) Call(ctx context.Context, service, operation string) func(Outcome) {
	if c == nil {
		return func(Outcome) {}
	}
	started := time.Now()
	return func(outcome Outcome) {
		if outcome == Failed && errors.Is(ctx.Err(), context.Canceled) {
			return
		}
		// A call may end after its connection, and must not bring the series back.
		connections.mu.RLock()
		defer connections.mu.RUnlock()
		if _, open := connections.open[c]; open {
			calls.WithLabelValues(c.id.kind, c.id.namespace, c.id.name, service, operation, string(outcome)).Inc()
			callDuration.WithLabelValues(c.id.kind, c.id.namespace, c.id.name, service).Observe(time.Since(started).Seconds())
		}
	}
}
