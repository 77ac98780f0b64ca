// Command bench times the providers against a floor of providers that do nothing but answer. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/omnebula/omnebula/internal/manager"
	"github.com/omnebula/omnebula/test/bench/floor"
)

// floorVariable, when set, makes this program the floor's manager.
const floorVariable = "BENCH_FLOOR"

type options struct {
	sizes    []size
	sides    []side
	calls    bool
	profiles string
	patience time.Duration
}

func main() {
	ctx := ctrl.SetupSignalHandler()
	var err error
	if os.Getenv(floorVariable) != "" {
		err = manager.Run(ctx, os.Args[1:], floor.Providers)
	} else {
		err = bench(ctx, os.Args[1:])
	}
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// bench goes on after a run that fails, and reports the others. A missed target is no failure.
func bench(ctx context.Context, args []string) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	if runtime.GOOS != "linux" {
		return errors.New("CPU time and memory are read from /proc, so this needs Linux")
	}
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	log.SetFlags(log.Ltime)

	largest := slices.MaxFunc(o.sizes, func(a, b size) int { return a.each - b.each })
	var done results
	var failures error
	for _, size := range o.sizes {
		for _, side := range o.sides {
			r := run{size: size, side: side, countCalls: o.calls && side == ours && size == largest, profiles: o.profiles, patience: o.patience}
			measured, err := r.measure(ctx)
			if measured != nil {
				done = append(done, *measured)
			}
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s: %w", r, err))
			}
			if ctx.Err() != nil {
				return errors.Join(failures, done.print(os.Stdout))
			}
		}
	}
	return errors.Join(failures, done.print(os.Stdout))
}

func parseOptions(args []string) (o options, err error) {
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	sizes := flags.StringSlice("sizes", []string{"100", "1000", "20x10"}, "The sizes to run: MACHINES for one cluster, or CLUSTERSxMACHINES.")
	only := flags.String("only", "", "Run only one side: floor or ours.")
	flags.BoolVar(&o.calls, "calls", true, "Count the back ends' calls in the largest cluster, which takes more than a minute.")
	flags.StringVar(&o.profiles, "profiles", "", "A folder for pprof profiles of the providers, the API server and the simulators.")
	flags.DurationVar(&o.patience, "timeout", 25*time.Minute, "How long one side may take at one size.")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 || len(*sizes) == 0 {
		return o, errors.New("give at least one size, as in --sizes=100,20x10, and nothing but flags")
	}
	for _, text := range *sizes {
		size, err := parseSize(text)
		if err != nil {
			return o, err
		}
		o.sizes = append(o.sizes, size)
	}
	switch chosen := side(*only); chosen {
	case "":
		o.sides = []side{theFloor, ours}
	case theFloor, ours:
		o.sides = []side{chosen}
	default:
		return o, fmt.Errorf("--only must be floor or ours, not %q", *only)
	}
	return o, nil
}
