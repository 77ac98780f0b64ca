package connection

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/progress"
)

func TestAHurryCountsForTheNextPollThatBegins(t *testing.T) {
	const busy, idle = time.Second, time.Minute
	synctest.Test(t, func(t *testing.T) {
		g, poller := NewWithT(t), NewPoller[int](busy, idle, progress.Waitf("Connecting", "connecting"))
		beginPoll := func() (pause time.Duration) {
			since := time.Now()
			g.Expect(poller.Sleep(t.Context())).To(BeTrue())
			return time.Since(since)
		}
		endPoll := func() { poller.Succeeded(new(0)) }
		g.Expect(beginPoll()).To(BeZero())
		endPoll()

		poller.Hurry(0)
		g.Expect(beginPoll()).To(Equal(busy), "asked for between two polls")
		poller.Hurry(0)
		endPoll()
		g.Expect(beginPoll()).To(Equal(busy), "asked for during a poll")
		endPoll()
		g.Expect(beginPoll()).To(Equal(idle), "not asked for")
	})
}
