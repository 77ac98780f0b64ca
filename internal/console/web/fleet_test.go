package web_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/console/web/browsertest"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
)

const names = "tbody th"

func TestFleetIsFilteredSearchedAndSorted(t *testing.T) {
	namespace := lifecycletest.Namespace(t, env)
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "web-10", Description: "The shop"})
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "web-9"})
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "zoo", Stage: lifecycletest.Failing})
	b, _ := signedIn(t, namespace)

	b.Await(names, HaveExactElements("zoo", "web-9", "web-10"))
	b.See("tbody tr:first-child", "limit of 16 reached")
	b.See(".tile", "Running 2")
	b.Click("Name")
	b.Await(names, HaveExactElements("web-9", "web-10", "zoo"))
	b.Click("Name")
	b.Click("Running")
	b.Await(names, HaveExactElements("web-10", "web-9"))
	b.Press("/SHOP")
	b.Await(names, HaveExactElements("web-10"))

	b.Click("web-10")
	b.See("#description", "The shop")
	browsertest.Evaluate[bool](b, "history.back(), true")
	b.Await(".listing "+names, HaveExactElements("web-10"))
	b.Fill("Search clusters", "zoo")
	b.See("main", "No cluster matches")
	b.Click("Clear the filters")
	b.Await(names, HaveExactElements("zoo", "web-10", "web-9"))
}

func TestFleetStaysLiveWithoutTakingTheFocus(t *testing.T) {
	g, namespace := NewWithT(t), lifecycletest.Namespace(t, env)
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "api"})
	lifecycletest.Add(t, env, namespace, lifecycletest.Cluster{Name: "web"})
	b, s := signedIn(t, namespace)
	b.Await(names, HaveExactElements("api", "web"))
	b.TabTo("web")

	lifecycletest.Bring(t, env, namespace, "web", lifecycletest.Degraded)
	b.Await(names, HaveExactElements("web", "api"))
	g.Expect(b.Focused()).To(Equal("web"), "its row has moved")

	s.cut()
	b.See("header", "Connection lost")
	g.Expect(b.Texts(names)).To(HaveLen(2), "the last state stays on show")
	lifecycletest.Bring(t, env, namespace, "web", lifecycletest.Running)
	s.down.Store(false)
	b.Await(names, HaveExactElements("api", "web"))
	b.Await(".offline", BeEmpty())
	g.Expect(b.Focused()).To(Equal("web"))
}

// The page's own clock gives the time from the start of a navigation to the frame that shows all rows.
func BenchmarkFirstPageWith200Clusters(bench *testing.B) {
	namespace := lifecycletest.Namespace(bench, env)
	lifecycletest.Fleet(bench, env, namespace, 200)
	b, s := signedIn(bench, namespace)
	b.Await(names, HaveLen(200))

	var total float64
	for bench.Loop() {
		b.Open("about:blank")
		b.Open(s.URL)
		total += browsertest.Evaluate[float64](b, `new Promise(function look(done) {
			requestAnimationFrame(() => document.querySelectorAll('tbody tr').length === 200 ? setTimeout(() => done(performance.now())) : look(done));
		})`)
	}
	bench.ReportMetric(total/float64(bench.N)*float64(time.Millisecond), "ns/op")
}
