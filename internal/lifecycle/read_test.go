package lifecycle

import (
	"net/http"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/record"
)

func (b *bench) countCalls() *atomic.Int64 {
	calls := &atomic.Int64{}
	b.connect(env.Config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		calls.Add(1)
		return next.RoundTrip(request)
	})
	return calls
}

func TestListingTakesAsManyCallsFor200ClustersAsFor2(t *testing.T) {
	states := map[lifecycletest.Stage]record.State{
		lifecycletest.Running: record.Running, lifecycletest.Pending: record.Pending,
		lifecycletest.Provisioning: record.Provisioning, lifecycletest.Failing: record.ProvisioningFailure,
		lifecycletest.Scaling: record.Scaling, lifecycletest.ScalingFailed: record.ScalingFailure, lifecycletest.Degraded: record.Warning,
	}
	callsFor := func(size int) int64 {
		b := newBench(t)
		want, got := map[string]record.State{}, map[string]record.State{}
		for _, cluster := range lifecycletest.Fleet(t, env, b.web.Namespace, size) {
			want[cluster.Name] = states[cluster.Stage]
		}
		calls := b.countCalls()
		b.Expect(calls.Load()).To(BeZero(), "making a Service takes no call")
		clusters, err := b.List(b.ctx, b.web.Namespace)
		b.Expect(err).NotTo(HaveOccurred())
		for _, cluster := range clusters {
			got[cluster.Name] = cluster.State
		}
		b.Expect(got).To(Equal(want))
		return calls.Load()
	}
	NewWithT(t).Expect(callsFor(200)).To(Equal(callsFor(2)))
}

// BenchmarkList includes making the Service, as each command does.
func BenchmarkList(t *testing.B) {
	b := newBench(t)
	lifecycletest.Fleet(t, env, b.web.Namespace, 200)
	var calls *atomic.Int64
	for t.Loop() {
		calls = b.countCalls()
		b.Expect(b.List(b.ctx, b.web.Namespace)).To(HaveLen(200))
	}
	t.ReportMetric(float64(calls.Load()), "calls/op")
}
