package metrics

import (
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const kindLabel, namespaceLabel, nameLabel = "connection_kind", "connection_namespace", "connection"

var (
	// A plain "namespace" would clash with the label that a scraper gives the manager's Pod.
	connectionLabels = []string{kindLabel, namespaceLabel, nameLabel}

	connectionUp = prometheus.NewDesc("omnebula_connection_up",
		"Whether this manager can use the connection: 1 or 0. Absent until the first try has ended.", connectionLabels, nil)
	credentialExpiry = prometheus.NewDesc("omnebula_connection_credential_expiry_timestamp_seconds",
		"When the connection's credential ends, in Unix time. Absent if it has no known end.", connectionLabels, nil)

	connections = &connectionSet{open: map[*Connection]func() Health{}}
)

// Connection holds the series of one connection object. A nil one, as the command line has, counts nothing.
type Connection struct{ id connectionID }

type connectionID struct{ kind, namespace, name string }

// Health is what a manager knows of a connection at one moment.
type Health struct {
	// Known is false until the first try has ended.
	Known, Up bool
	// CredentialExpiry is zero if the credential has no known end.
	CredentialExpiry time.Time
}

// OpenConnection starts a connection's series. They last until Close.
func OpenConnection(kind, namespace, name string) *Connection {
	c := &Connection{id: connectionID{kind, namespace, name}}
	connections.mu.Lock()
	defer connections.mu.Unlock()
	connections.open[c] = func() Health { return Health{} }
	return c
}

// SetHealth gives the function that each scrape asks. It must not block.
func (c *Connection) SetHealth(health func() Health) {
	connections.mu.Lock()
	defer connections.mu.Unlock()
	if _, open := connections.open[c]; open {
		connections.open[c] = health
	}
}

// Close removes the series, unless another pool of this process has the same connection open.
func (c *Connection) Close() {
	connections.mu.Lock()
	defer connections.mu.Unlock()
	delete(connections.open, c)
	for other := range connections.open {
		if other.id == c.id {
			return
		}
	}
	labels := prometheus.Labels{kindLabel: c.id.kind, namespaceLabel: c.id.namespace, nameLabel: c.id.name}
	calls.DeletePartialMatch(labels)
	callDuration.DeletePartialMatch(labels)
}

type connectionSet struct {
	mu   sync.RWMutex
	open map[*Connection]func() Health
}

func (s *connectionSet) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- connectionUp
	descriptions <- credentialExpiry
}

func (s *connectionSet) Collect(samples chan<- prometheus.Metric) {
	s.mu.RLock()
	open := maps.Clone(s.open)
	s.mu.RUnlock()

	worst := map[connectionID]Health{}
	for c, ask := range open {
		if health, other := ask(), worst[c.id]; health.Known && (!other.Known || other.Up) {
			worst[c.id] = health
		}
	}
	for id, health := range worst {
		var up float64
		if health.Up {
			up = 1
		}
		samples <- prometheus.MustNewConstMetric(connectionUp, prometheus.GaugeValue, up, id.kind, id.namespace, id.name)
		if end := health.CredentialExpiry; !end.IsZero() {
			samples <- prometheus.MustNewConstMetric(credentialExpiry, prometheus.GaugeValue, float64(end.Unix()), id.kind, id.namespace, id.name)
		}
	}
}
