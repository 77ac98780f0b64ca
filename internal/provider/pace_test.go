package provider

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestPaceGathersTheEventsOfALargeCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, pace := NewWithT(t), &Pace{}
		options := pace.Apply(Options{}.Controller())
		queue := options.NewQueue("", options.RateLimiter)
		defer queue.ShutDown()
		var large, other reconcile.Request
		large.Name, other.Name = "large", "other"
		nextAfter := func(want reconcile.Request) time.Duration {
			began := time.Now()
			request, _ := queue.Get()
			queue.Done(request)
			g.Expect(request).To(Equal(want))
			return time.Since(began)
		}

		pace.Begin(large, 500)
		for _, request := range []reconcile.Request{large, large, other, large} {
			queue.Add(request)
		}
		g.Expect(nextAfter(other)).To(BeZero())
		g.Expect(nextAfter(large)).To(Equal(500 * pausePerMachine))
		synctest.Wait()
		g.Expect(queue.Len()).To(BeZero(), "one pass serves all events")

		queue.Add(large)
		g.Expect(nextAfter(large)).To(BeZero(), "an event after the pause does not wait")

		pace.Begin(large, 1_000_000)
		queue.AddRateLimited(large)
		g.Expect(nextAfter(large)).To(Equal(firstRetry))
		g.Expect(pace.Remaining(large)).To(Equal(longestPause - firstRetry))
		pace.Forget(large)
		g.Expect(pace.Remaining(large)).To(BeZero())
	})
}
