package seed

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/install"
)

var pssLine = regexp.MustCompile(`(?m)^Pss:\s+(\d+) kB`)

// BenchmarkReady times a new seed until its providers are ready, and then sums the proportional set size of all its
// processes. Run it after `make build`: go test ./internal/seed -run '^$' -bench Ready -benchtime 3x
func BenchmarkReady(b *testing.B) {
	g := NewWithT(b)
	plan, err := install.Default(b.Context(), install.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	f := folder(filepath.Join(b.TempDir(), "seed"))
	defer func() { g.Expect(Discard(b.Context(), string(f))).To(Succeed()) }()
	var most int
	for b.Loop() {
		g.Expect(Start(b.Context(), Options{Dir: string(f), Plan: &plan}, nil)).Error().NotTo(HaveOccurred())
		b.StopTimer()
		var kib int
		for _, pid := range append(f.children(), f.pid(g)) {
			rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
			g.Expect(err).NotTo(HaveOccurred())
			own, err := strconv.Atoi(string(pssLine.FindSubmatch(rollup)[1]))
			g.Expect(err).NotTo(HaveOccurred())
			kib += own
		}
		most = max(most, kib)
		g.Expect(Discard(b.Context(), string(f))).To(Succeed())
		b.StartTimer()
	}
	b.ReportMetric(float64(most)/1024, "MiB-PSS")
}
