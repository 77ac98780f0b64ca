package metrics

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/metrics/metricstest"
)

func TestAConnectionsSeriesEndWithIt(t *testing.T) {
	g := NewWithT(t)
	const labels = `connection="ends",connection_kind="Kind",connection_namespace="team"`
	c, neighbour := OpenConnection("Kind", "team", "ends"), OpenConnection("Kind", "other-team", "ends")
	t.Cleanup(neighbour.Close)
	g.Expect(metricstest.Series(t, labels)).To(BeEmpty(), "before the first try it is neither up nor down")

	neighbour.Call(t.Context(), "smd", "GET")(OK)
	c.Call(t.Context(), "smd", "GET")(Denied)
	c.SetHealth(func() Health { return Health{Known: true, Up: true, CredentialExpiry: time.Unix(42, 0)} })
	g.Expect(metricstest.Series(t, labels)).To(And(
		HaveKeyWithValue(`omnebula_backend_calls_total{`+labels+`,operation="GET",outcome="denied",service="smd"}`, 1.0),
		HaveKeyWithValue(`omnebula_backend_call_duration_seconds_count{`+labels+`,service="smd"}`, 1.0),
		HaveKeyWithValue(`omnebula_connection_up{`+labels+`}`, 1.0),
		HaveKeyWithValue(`omnebula_connection_credential_expiry_timestamp_seconds{`+labels+`}`, 42.0)))

	late := c.Call(t.Context(), "smd", "GET")
	c.Close()
	late(OK)
	c.SetHealth(func() Health { return Health{Known: true} })
	g.Expect(metricstest.Series(t, labels)).To(BeEmpty())
	g.Expect(metricstest.Sum(t, "calls_total", `"other-team"`)).To(Equal(1.0))
}

func TestATimeOutIsAFailureAndAShutdownIsNot(t *testing.T) {
	c := OpenConnection("Kind", "team", "fails")
	t.Cleanup(c.Close)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	c.Call(cancelled, "omni", "State/Watch")(Failed)
	c.Call(expired, "omni", "State/Get")(Failed)
	NewWithT(t).Expect(metricstest.Series(t, "calls_total", `"fails"`)).To(And(HaveLen(1), HaveKey(ContainSubstring("State/Get"))))
}
