package manager

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-base/logs"
	logsv1 "k8s.io/component-base/logs/api/v1"
	"sigs.k8s.io/cluster-api/util/flags"
)

// options holds the command line.
type options struct {
	provider    string
	namespace   string
	watchFilter string
	syncPeriod  time.Duration
	version     bool

	concurrency     int
	kindConcurrency map[schema.GroupKind]*int
	qps             float32
	burst           int

	leaderElect   bool
	leaderID      string
	leaseDuration time.Duration
	renewDeadline time.Duration
	retryPeriod   time.Duration

	healthAddr   string
	profilerAddr string
	diagnostics  flags.ManagerOptions
	logging      *logsv1.LoggingConfiguration
	featureGates string
}

// parseOptions reads the command line. Each of kinds gets a concurrency flag of its own.
func parseOptions(args, providerNames []string, kinds []schema.GroupKind) (*options, error) {
	o := &options{logging: logs.NewOptions(), kindConcurrency: map[schema.GroupKind]*int{}}
	fs := pflag.NewFlagSet("manager", pflag.ContinueOnError)
	o.addFlags(fs, providerNames)
	o.addLeaderElectionFlags(fs)
	o.addOperatorFlags(fs, kinds)
	if err := fs.Parse(args); err != nil {
		return nil, err
	}
	if fs.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q: write flags as --name=value", fs.Arg(0))
	}
	return o, o.validate()
}

func (o *options) addFlags(fs *pflag.FlagSet, providerNames []string) {
	logsv1.AddFlags(o.logging, fs)
	flags.AddManagerOptions(fs, &o.diagnostics)
	fs.StringVar(&o.provider, "provider", "", "The provider to run: "+strings.Join(providerNames, ", ")+".")
	fs.BoolVar(&o.version, "version", false, "Print the version and exit.")
	fs.StringVar(&o.namespace, "namespace", "", "The one namespace to watch. All are watched if this is empty.")
	fs.StringVar(&o.watchFilter, "watch-filter", "", "Reconcile only objects whose label cluster.x-k8s.io/watch-filter has this value.")
	fs.DurationVar(&o.syncPeriod, "sync-period", 10*time.Minute, "How often every object is reconciled although nothing changed.")
	fs.IntVar(&o.concurrency, "concurrency", 10, "How many objects of each kind are reconciled at once. --<kind>-concurrency sets it for one kind.")
	fs.Float32Var(&o.qps, "kube-api-qps", 100, "Requests per second to the management cluster.")
	fs.IntVar(&o.burst, "kube-api-burst", 200, "Requests in one burst to the management cluster.")
	fs.StringVar(&o.healthAddr, "health-addr", ":9440", "The address of /healthz and /readyz.")
	fs.StringVar(&o.profilerAddr, "profiler-address", "", "The address of an unauthenticated pprof endpoint. Off if empty.")
}

func (o *options) addLeaderElectionFlags(fs *pflag.FlagSet) {
	fs.BoolVar(&o.leaderElect, "leader-elect", false, "Reconcile only while holding a Lease, so that one replica is active.")
	fs.StringVar(&o.leaderID, "leader-election-id", "", "The Lease, as name or namespace/name. By default it is named after the provider, in the Pod's namespace.")
	fs.DurationVar(&o.leaseDuration, "leader-elect-lease-duration", 15*time.Second, "How long others wait before they take over a Lease that is not renewed.")
	fs.DurationVar(&o.renewDeadline, "leader-elect-renew-deadline", 10*time.Second, "How long the leader tries to renew its Lease before it exits.")
	fs.DurationVar(&o.retryPeriod, "leader-elect-retry-period", 2*time.Second, "How long to wait between attempts to get or renew the Lease.")
}

// addOperatorFlags adds the rest of what the Cluster API Operator makes of a provider's spec.manager.
func (o *options) addOperatorFlags(fs *pflag.FlagSet, kinds []schema.GroupKind) {
	alias(fs, "concurrency", "max-concurrent-reconciles")
	alias(fs, "diagnostics-address", "metrics-bind-addr")
	fs.StringVar(&o.featureGates, "feature-gates", "", "Ignored: there are no feature gates.")
	for _, name := range []string{"webhook-host", "webhook-port", "webhook-cert-dir"} {
		fs.String(name, "", "Ignored: there are no webhooks.")
	}
	for _, kind := range kinds {
		name := strings.ToLower(kind.Kind) + "-concurrency"
		o.kindConcurrency[kind] = fs.Int(name, 0, "")
		fs.Lookup(name).Hidden = true
		alias(fs, name, strings.ToLower(kind.String())+"-concurrency")
	}
}

func alias(fs *pflag.FlagSet, existing, name string) {
	flag := fs.Lookup(existing)
	fs.VarPF(flag.Value, name, "", "The same as --"+existing+".").Hidden = flag.Hidden
}

func (o *options) validate() error {
	var errs []error
	if o.concurrency < 1 {
		errs = append(errs, errors.New("--concurrency must be at least 1"))
	}
	for kind, n := range o.kindConcurrency {
		if *n < 0 {
			errs = append(errs, fmt.Errorf("--%s-concurrency must not be negative", strings.ToLower(kind.Kind)))
		}
	}
	if o.syncPeriod <= 0 {
		errs = append(errs, errors.New("--sync-period must be positive"))
	}
	return errors.Join(errs...)
}

// lease names the Lease that the replicas compete for.
func (o *options) lease(podNamespace string) (namespace, name string) {
	if o.leaderID == "" {
		return podNamespace, "omnebula-" + o.provider
	}
	if namespace, name, ok := strings.Cut(o.leaderID, "/"); ok {
		return namespace, name
	}
	return podNamespace, o.leaderID
}

// concurrencyByKind is keyed the way controller-runtime expects.
func (o *options) concurrencyByKind() map[string]int {
	byKind := map[string]int{}
	for kind, n := range o.kindConcurrency {
		if *n > 0 {
			byKind[kind.String()] = *n
		}
	}
	return byKind
}
