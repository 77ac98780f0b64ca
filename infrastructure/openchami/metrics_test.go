package openchami

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/metrics/metricstest"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func TestMetricsCountWhatTheSiteSawAndEndWithTheConnection(t *testing.T) {
	r := newRig(t, 1)
	ours := `connection_namespace="` + r.namespace + `"`
	sum := func(parts ...string) func() float64 {
		return func() float64 { return metricstest.Sum(t, append(parts, ours)...) }
	}
	r.remove(r.joinedMachine("a"))
	var redfish int
	for call, n := range r.site.Calls() {
		if strings.HasPrefix(call, "redfish ") {
			redfish += n
		}
	}
	r.Expect(sum("calls_total", `service="redfish"`)()).To(And(BeNumerically(">", 0), BeEquivalentTo(redfish)))
	r.Expect(sum("calls_total", `operation="POST",outcome="ok",service="smd"`)()).To(BeEquivalentTo(r.site.Calls()[createGroup]))
	r.Expect(sum("calls_total", `outcome="failed"`)()).To(BeZero())
	r.Expect(sum("connection_up")()).To(Equal(1.0))
	r.Expect(metricstest.Series(t, ours)).NotTo(HaveKey(Or(ContainSubstring(firstNode.Xname), ContainSubstring("127.0.0.1"))))

	down := And(HaveLen(1), HaveEach(0.0))
	up := func() map[string]float64 { return metricstest.Series(t, "connection_up", ours) }
	r.site.SetDown(sim.SMD, true)
	r.Eventually(up).Should(down)
	r.Expect(sum("calls_total", `outcome="failed",service="smd"`)()).To(BeNumerically(">", 0))
	r.site.SetDown(sim.SMD, false)
	r.Eventually(sum("connection_up")).Should(Equal(1.0))
	r.setSecret("token", "token", "")
	r.await(r.conn, "False InvalidConnection")
	r.Eventually(up).Should(down, "a connection that opens no session")

	r.delete(r.infra, r.conn)
	r.Eventually(func() map[string]float64 { return metricstest.Series(t, ours) }).Should(BeEmpty())
}
