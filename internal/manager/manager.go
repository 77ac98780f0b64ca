// Package manager runs one provider's controllers, with the flags that Cluster API's tools expect.
package manager

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // --logging-format=json
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/flags"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/version"
)

// Provider is a set of controllers and the kinds that they use.
type Provider struct {
	AddToScheme func(*runtime.Scheme) error
	Setup       func(context.Context, ctrl.Manager, provider.Options) error
}

// Run runs the provider that args name with --provider, until ctx ends.
func Run(ctx context.Context, args []string, providers map[string]Provider) error {
	scheme, err := newScheme(providers)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(providers))
	o, err := parseOptions(args, names, providerKinds(scheme))
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return nil
	case err != nil:
		return err
	case o.version:
		fmt.Println(version.Get())
		return nil
	}
	chosen, ok := providers[o.provider]
	if !ok {
		return fmt.Errorf("--provider must be one of %s, not %q", strings.Join(names, ", "), o.provider)
	}
	if err := logsv1.ValidateAndApply(o.logging, nil); err != nil {
		return err
	}
	ctrl.SetLogger(klog.Background())
	defer klog.Flush()
	return run(ctx, o, scheme, chosen)
}

func run(ctx context.Context, o *options, scheme *runtime.Scheme, p Provider) error {
	mgr, err := newManager(o, scheme)
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	// Concurrency stays zero, which leaves it to the manager's settings: they also know the flags for single kinds.
	if err := p.Setup(ctx, mgr, provider.Options{WatchFilter: o.watchFilter}); err != nil {
		return fmt.Errorf("setting up the %s provider: %w", o.provider, err)
	}
	if o.featureGates != "" {
		ctrl.Log.Info("Ignoring --feature-gates: there are none", "value", o.featureGates)
	}
	ctrl.Log.Info("Starting", "provider", o.provider, "version", version.Get().Version)
	return mgr.Start(ctx)
}

func newManager(o *options, scheme *runtime.Scheme) (ctrl.Manager, error) {
	restConfig, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	restConfig.QPS, restConfig.Burst = o.qps, o.burst
	restConfig.UserAgent = "omnebula-" + o.provider + "/" + version.Get().Version

	opts, err := managerOptions(o, scheme)
	if err != nil {
		return nil, err
	}
	mgr, err := ctrl.NewManager(restConfig, opts)
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", cacheSynced(mgr.GetCache())))
}

func managerOptions(o *options, scheme *runtime.Scheme) (ctrl.Options, error) {
	_, metrics, err := flags.GetManagerOptions(o.diagnostics)
	if err != nil {
		return ctrl.Options{}, err
	}
	leaseNamespace, leaseName := o.lease(os.Getenv("POD_NAMESPACE"))
	return ctrl.Options{
		Scheme: scheme,
		Cache:  cacheOptions(o),
		Client: ClientOptions(),
		Controller: config.Controller{
			MaxConcurrentReconciles: o.concurrency,
			GroupKindConcurrency:    o.concurrencyByKind(),
			// That of controller-runtime v0.24 can deadlock at shutdown, handing an item to a worker that has just left.
			UsePriorityQueue: new(false),
		},
		Metrics:                       *metrics,
		HealthProbeBindAddress:        o.healthAddr,
		PprofBindAddress:              o.profilerAddr,
		LeaderElection:                o.leaderElect,
		LeaderElectionNamespace:       leaseNamespace,
		LeaderElectionID:              leaseName,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &o.leaseDuration,
		RenewDeadline:                 &o.renewDeadline,
		RetryPeriod:                   &o.retryPeriod,
	}, nil
}

func newScheme(providers map[string]Provider) (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	errs := []error{clientgoscheme.AddToScheme(scheme), clusterv1.AddToScheme(scheme)}
	for _, p := range providers {
		errs = append(errs, p.AddToScheme(scheme))
	}
	return scheme, errors.Join(errs...)
}

// providerKinds lists the kinds in Cluster API's provider groups.
func providerKinds(scheme *runtime.Scheme) []schema.GroupKind {
	kinds := map[schema.GroupKind]bool{}
	for gvk := range scheme.AllKnownTypes() {
		obj, _ := scheme.New(gvk)
		if _, stored := obj.(metav1.Object); stored && strings.HasSuffix(gvk.Group, "."+clusterv1.GroupVersion.Group) {
			kinds[gvk.GroupKind()] = true
		}
	}
	return slices.Collect(maps.Keys(kinds))
}
