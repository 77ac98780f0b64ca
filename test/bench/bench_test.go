package main

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

func TestOptions(t *testing.T) {
	g := NewWithT(t)
	o, err := parseOptions([]string{"--sizes=7,20x10", "--only=ours"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(o.sizes).To(Equal([]size{{1, 7}, {20, 10}}))
	g.Expect(o.sides).To(Equal([]side{ours}))
	for _, bad := range []string{"--sizes=", "--sizes=0", "--sizes=x", "--sizes=-1x-1", "--sizes=2x2000", "--sizes=1x2x3", "--only=both", "100"} {
		_, err := parseOptions([]string{bad})
		g.Expect(err).To(HaveOccurred(), bad)
	}
}

func TestReportJudgesEachTarget(t *testing.T) {
	measured := func(size size, side side, elapsed, cpu time.Duration, peakMiB int64) result {
		return result{run: run{size: size, side: side}, elapsed: elapsed * time.Second, usage: map[string]usage{
			"bootstrap provider": {cpu: cpu * time.Second, peakBytes: peakMiB * mebibyte}, "capi-core": {cpu: time.Hour, peakBytes: 1 << 30},
		}}
	}
	all := results{
		measured(small, theFloor, 40, 1, 50), measured(small, ours, 50, 2, 60),
		measured(large, theFloor, 200, 9, 90), measured(large, ours, 251, 22, 151),
	}
	all[3].calls = &calls{
		idle: spent{openNebula: tap.Counts{pollMethod: 3}, omni: omni.Calls{"Get": 1}},
		add:  spent{openNebula: tap.Counts{pollMethod: 9, "one.vm.allocate": 1}, omni: omni.Calls{"Create": 9}},
	}
	g, report := NewWithT(t), &strings.Builder{}
	g.Expect(all.print(report)).To(Succeed())
	for _, line := range []string{
		`Available, 100 +1.25 x the floor +1.25 +pass`,
		`Available, 1000 +1.26 x the floor +1.25 +MISS`,
		`Our CPU time.* 11 x +11 +pass`,
		`create a worker +1 +2 +pass`,
		`idle minute and connection +3 +6 +pass`,
		`Omni calls in an idle minute +1 +0 +MISS`,
		`add one machine to 1000 +9 +8 +MISS`,
		`bootstrap provider, 1000 +151 MiB +150 +MISS`,
	} {
		g.Expect(report.String()).To(MatchRegexp(line))
	}
	g.Expect(all[1:2].targets()).To(BeEmpty(), "one side at one small size judges nothing")
}

func TestProcesses(t *testing.T) {
	g := NewWithT(t)
	parent, cpu := parseStat("12 (a) b) S 7 12 12 0 -1 4194560 900 0 0 0 150 25 3 4 20 0 9")
	g.Expect(parent).To(Equal(7))
	g.Expect(cpu).To(Equal(1750 * time.Millisecond))
	g.Expect(parseBytes("Name:\tx\nVmPeak:\t 9 kB\nVmHWM:\t    2048 kB\nVmRSS:\t 1 kB\n", "VmHWM")).To(BeEquivalentTo(2 * mebibyte))

	before := map[int]process{1: {"a", usage{time.Second, 1, 1}}}
	g.Expect(usageBetween(before, map[int]process{1: {"a", usage{3 * time.Second, 2, 1}}, 2: {"a", usage{time.Second, 3, 1}}})).
		To(Equal(map[string]usage{"a": {3 * time.Second, 5, 2}}))
	g.Expect(usageBetween(before, nil)).Error().To(MatchError("a ended during the run"))
	if runtime.GOOS == "linux" {
		g.Expect(readProcesses()).To(HaveKey(os.Getpid()))
	}
}

func TestWritesLeaveOutReads(t *testing.T) {
	series := func(code, verb, count string) string {
		return `apiserver_request_total{code="` + code + `",component="apiserver",dry_run="",group="g",resource="machines",scope="resource",` +
			`subresource="status",verb="` + verb + `",version="v1"} ` + count + "\n"
	}
	metrics := series("200", "PATCH", "1e+06") + series("201", "POST", "2") + series("409", "PATCH", "3") + series("200", "GET", "4")
	NewWithT(t).Expect(parseWrites(metrics)).To(Equal(map[string]int{"machines": 1_000_002, refusedWrites: 3}))
}
