package cli_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/programs"
)

// BenchmarkList runs the built program, so that its start is measured too.
func BenchmarkList(b *testing.B) {
	const clusters = 200
	g := NewWithT(b)
	program, err := programs.Find(programs.Omnebula)
	g.Expect(err).NotTo(HaveOccurred())
	namespace := lifecycletest.Namespace(b, env)
	lifecycletest.Fleet(b, env, namespace, clusters)
	var cpu time.Duration
	for b.Loop() {
		list := exec.CommandContext(b.Context(), program, "list", "--kubeconfig", env.Cluster.KubeconfigPath(), "-n", namespace)
		table, err := list.Output()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Count(string(table), "\n")).To(Equal(clusters + 1))
		cpu += list.ProcessState.UserTime() + list.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cli-cpu-ms/op")
}
