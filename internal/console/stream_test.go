package console

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/utils/clock"
)

// sleeper is the clock of a machine that can sleep: its time then moves on, and its timers do not.
type sleeper struct {
	clock.RealClock
	slept atomic.Int64
}

func (s *sleeper) Now() time.Time { return time.Now().Add(time.Duration(s.slept.Load())) }

// serveBusyView follows a view that changes all the time, until the stream or ctx ends. It returns what was sent.
func serveBusyView(ctx context.Context, now clock.Clock, read func(context.Context) (int, error)) string {
	c, signedIn := &Console{clock: now, sessions: newSessions()}, &session{caller: &caller{}}
	c.url, _ = parseURL("http://localhost", false)
	request, answer := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), httptest.NewRecorder()
	request.AddCookie(c.openSession(request, signedIn))
	request.Header.Set(keyHeader, signedIn.key)
	changes := func(ctx context.Context) []<-chan struct{} {
		signals := make(chan struct{})
		go func() {
			defer close(signals)
			for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
				signals <- struct{}{}
			}
		}()
		return []<-chan struct{}{signals}
	}
	open := func(context.Context, *caller) (view[int], error) { return view[int]{read: read, changes: changes}, nil }
	(&stream[int]{console: c, request: request, w: answer, open: open}).serve("")
	time.Sleep(time.Second) // The bubble fails on a goroutine that is left after this.
	return answer.Body.String()
}

func TestAStreamRestsBetweenReads(t *testing.T) {
	for cost, period := range map[time.Duration]time.Duration{time.Second: 4 * time.Second, 10 * time.Second: 15 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 3*period-time.Millisecond)
			defer cancel()
			start, reads := time.Now(), []time.Duration{}
			sent := serveBusyView(ctx, clock.RealClock{}, func(context.Context) (int, error) {
				reads = append(reads, time.Since(start))
				time.Sleep(cost)
				return len(reads), nil
			})
			NewWithT(t).Expect(reads).To(Equal([]time.Duration{0, period, 2 * period}))
			NewWithT(t).Expect(sent).To(ContainSubstring("data: 3\n"))
		})
	}
}

func TestAStreamEndsWithASessionThatRanOutWhileTheMachineSlept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		machine := &sleeper{}
		time.AfterFunc(time.Second, func() { machine.slept.Store(int64(sessionLifetime)) })
		sent := serveBusyView(ctx, machine, func(context.Context) (int, error) { return 1, nil })
		NewWithT(t).Expect(sent).To(ContainSubstring("event: problem\ndata: {\"status\":401"))
	})
}

func TestSessionsAndLinksEndByTheWallClock(t *testing.T) {
	opened, issued := &session{}, &links{}
	newSessions().open(opened, time.Now())
	issued.issue(time.Now())
	for _, ends := range []time.Time{opened.ends, issued.unused[0].ends} {
		NewWithT(t).Expect(ends).To(BeIdenticalTo(ends.Round(0)), "it has a monotonic reading")
	}
}
