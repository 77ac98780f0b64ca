package lifecycle

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/record"
)

func TestWhenAWaitEnds(t *testing.T) {
	one := clusterstate.Count{Ready: 1, Current: 1, Wanted: 1}
	in := func(state record.State, groups ...record.State) *clusterstate.Detail {
		detail := &clusterstate.Detail{Summary: clusterstate.Summary{State: state}}
		for i, state := range groups {
			detail.Groups = append(detail.Groups, clusterstate.Group{Name: []string{"apps", "gpu"}[i], Object: "made", State: state, Count: one})
		}
		return detail
	}
	const running, scaling, failed = record.Running, record.Scaling, record.ScalingFailure
	type looks = []*clusterstate.Detail
	for name, c := range map[string]struct {
		goal *goal
		// looks are six seconds apart. The wait must not end before the last.
		looks looks
		ends  bool
		with  Reason
	}{
		"running":                        {&goal{}, looks{in(scaling), in(running)}, true, ""},
		"a warning is not the end":       {&goal{}, looks{in(record.Warning), in(record.Warning), in(record.Warning)}, false, ""},
		"a failure that lasts":           {&goal{}, looks{in(scaling), in(failed), in(failed), in(failed)}, true, Failed},
		"failures that pass":             {&goal{}, looks{in(scaling), in(failed), in(failed), in(scaling), in(failed), in(failed)}, false, ""},
		"the failure that is mended":     {&goal{}, looks{in(failed), in(failed), in(failed), in(failed), in(running)}, true, ""},
		"deleted by someone":             {&goal{}, looks{in(scaling), in(record.Deprovisioning)}, true, Failed},
		"vanished":                       {&goal{}, looks{nil}, true, Failed},
		"gone, as asked":                 {&goal{gone: true}, looks{in(running), in(record.Deprovisioning), nil}, true, ""},
		"a group, amid others' trouble":  {sized("apps", 1), looks{in(failed, running, failed)}, true, ""},
		"another group's failure":        {sized("apps", 2), looks{in(scaling), in(failed, scaling, failed), in(failed, scaling, failed), in(failed, scaling, failed)}, false, ""},
		"a failure that is no group's":   {sized("apps", 2), looks{in(scaling), in(failed, scaling), in(failed, scaling), in(failed, scaling)}, true, Failed},
		"a rollout that has yet to come": {replaced("apps", 1), looks{in(record.Upgrading, running), in(running, running)}, true, ""},
		"a group that goes":              {removed("gpu"), looks{in(scaling, running, record.Deprovisioning), in(running, running)}, true, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), &waiter{goal: c.goal, patience: defaultPatience}
			for i, detail := range c.looks {
				done, err := w.see(detail, time.Unix(int64(6*i), 0))
				g.Expect(done).To(Equal(c.ends && i == len(c.looks)-1), "look %d", i)
				if done {
					g.Expect(ReasonOf(err)).To(Equal(c.with))
				}
			}
		})
	}
}

func TestAWaitNamesWhatStoppedIt(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Running)
	b.patience = patience{}
	p := b.applied(b.PlanScale(b.ctx, b.web, ScaleRequest{Group: "gpu", Count: count(2)}))

	ctx, cancel := context.WithCancelCause(b.ctx)
	timedOut := errors.New("timed out")
	err := b.Wait(ctx, p, func(Progress) { cancel(timedOut) })
	b.Expect(err).To(And(MatchError(timedOut), MatchError(ContainSubstring("workers 3/4"))))

	_, done := b.waiting(p)
	b.bring(lifecycletest.ScalingFailed)
	outcome{reason: Failed, says: "QuotaExceeded"}.checkRefusal(b, <-done)

	b.replaceWeb()
	outcome{reason: Failed, says: "was deleted meanwhile"}.checkRefusal(b, b.Wait(b.ctx, p, nil))
}

func TestAWaitOutlastsAnOutage(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Provisioning)
	var down atomic.Bool
	var streams sync.Map
	b.connect(env.Config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if down.Load() {
			return nil, errors.New("the network is down")
		}
		response, err := next.RoundTrip(request)
		if err == nil && request.URL.Query().Has("watch") {
			streams.Store(response.Body, nil)
		}
		return response, err
	})
	reports, done := make(chan Progress, 1000), make(chan error, 1)
	go func() { done <- b.Wait(b.ctx, &Plan{Cluster: b.web}, func(progress Progress) { reports <- progress }) }()
	b.Eventually(reports).Should(Receive(HaveField("State", record.Provisioning)))

	down.Store(true)
	b.Eventually(func() <-chan Progress {
		streams.Range(func(stream, _ any) bool { return stream.(io.Closer).Close() == nil })
		return reports
	}).Should(Receive(HaveField("Message", ContainSubstring("the network is down"))))
	b.bring(lifecycletest.Running)
	down.Store(false)
	b.Expect(<-done).To(Succeed())
}

func TestChangesAreMergedAndEnd(t *testing.T) {
	b := newBench(t)
	b.addWeb(lifecycletest.Pending)
	ctx, cancel := context.WithCancel(b.ctx)
	changes := b.Changes(ctx, b.web.Namespace, "")
	b.Eventually(changes).Should(Receive())
	// Nobody reads meanwhile, which must hold up no watch.
	for _, value := range []string{"a", "b", "c", "d"} {
		b.meddle(func(cluster *clusterv1.Cluster) { cluster.Labels = map[string]string{"edit": value} })
	}
	b.Eventually(changes).Should(Receive())
	cancel()
	b.Eventually(changes).Should(BeClosed())
}
