// Package faults_test runs whole lives of clusters while the providers crash, lose replies and read stale caches.
// docs/faults.md has the method.
package faults_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/omnebula/omnebula/infrastructure/openchami"
	"github.com/omnebula/omnebula/infrastructure/opennebula"
)

var (
	all      = flag.Bool("faults.all", false, "Run everything, not a sample.")
	seed     = flag.Uint64("faults.seed", 1, "The seed that picks the sample.")
	patience = flag.Duration("faults.patience", 3*time.Minute, "How long a run waits for a goal while no provider writes.")
	keepLogs = flag.String("faults.logs", "", "A folder for the logs of all runs. Without it, only those of failed runs are kept.")
)

func TestMain(m *testing.M) {
	// The runs mostly wait, so the number of processors is too low a default.
	if err := errors.Join(flag.Set("test.parallel", "32"), runTests(m)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	shortenWaits()
	debug.SetGCPercent(300)
	ctx, cancel := context.WithCancel(context.Background())
	defer func() {
		cancel()
		err = errors.Join(err, management.stop())
	}()
	if err := management.start(ctx); err != nil {
		return fmt.Errorf("starting the management cluster: %w", err)
	}
	m.Run() // The test binary exits with its result.
	for _, name := range slices.Sorted(maps.Keys(totals.counts)) {
		fmt.Printf("%6d  %s\n", totals.counts[name], name)
	}
	return nil
}

// besideOthers lets the tests of a sample run at once. In full, each of them keeps two cores busy.
func besideOthers(t *testing.T) {
	if !*all {
		t.Parallel()
	}
}

// shortenWaits fits the providers' pauses to back ends that answer at once.
func shortenWaits() {
	one, chami := &opennebula.DefaultTiming, &openchami.DefaultTiming
	one.BusyPoll, one.IdlePoll, one.FirstRetry, one.SlowestRetry, one.Settle = time.Second/2, 3*time.Second, time.Second/2, 4*time.Second, 4*time.Second
	chami.BusyPoll, chami.IdlePoll, chami.FirstRetry, chami.SlowestRetry, chami.Settle = time.Second, 3*time.Second, time.Second/2, 4*time.Second, 4*time.Second
	chami.GroupCache = time.Second
}

var totals = struct {
	sync.Mutex
	counts map[string]int
}{counts: map[string]int{}}

// count adds to a figure that is printed after the tests.
func count(name string, n int) {
	totals.Lock()
	defer totals.Unlock()
	totals.counts[name] += n
}
