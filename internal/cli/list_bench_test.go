package cli_test

import (
	"os/exec"
	"strings"
	"testing"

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
	for b.Loop() {
		table, err := exec.CommandContext(b.Context(), program, "list", "--kubeconfig", env.Cluster.KubeconfigPath(), "-n", namespace).Output()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Count(string(table), "\n")).To(Equal(clusters + 1))
	}
}
