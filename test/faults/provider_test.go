package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr/funcr"
	"google.golang.org/grpc/metadata"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/omnebula/omnebula/addons"
	"github.com/omnebula/omnebula/bootstrap"
	"github.com/omnebula/omnebula/controlplane"
	"github.com/omnebula/omnebula/infrastructure"
	"github.com/omnebula/omnebula/internal/provider"
)

type providerName string

const (
	infrastructureProvider providerName = "infrastructure"
	bootstrapProvider      providerName = "bootstrap"
	controlPlaneProvider   providerName = "control-plane"
	addonProvider          providerName = "addon"
)

var providerPrograms = map[providerName]struct {
	addToScheme func(*runtime.Scheme) error
	setup       func(context.Context, ctrl.Manager, provider.Options) error
}{
	infrastructureProvider: {infrastructure.AddToScheme, infrastructure.Setup},
	bootstrapProvider:      {bootstrap.AddToScheme, bootstrap.Setup},
	controlPlaneProvider:   {controlplane.AddToScheme, controlplane.Setup},
	addonProvider:          {addons.AddToScheme, addons.Setup},
}

// callerKey is the gRPC metadata by which Omni's tap tells the providers apart, who share one key.
const callerKey = "faults-caller"

// deployment keeps one provider of a run going: when its process ends, it starts another.
type deployment struct {
	run  *run
	name providerName
	// shard is its watch filter.
	shard string

	mu      sync.Mutex
	current *process
}

// process is one life of a provider's manager. Once its context has ended, no tap lets it through.
type process struct {
	name providerName
	ctx  context.Context
	end  context.CancelFunc
	// ended is closed when the manager has returned.
	ended chan struct{}
	staleness
}

func (p *process) dead() bool { return p.ctx.Err() != nil }

func (r *run) deploy(name providerName, shard string) *deployment {
	d := &deployment{run: r, name: name, shard: shard}
	d.renew()
	r.background.Go(func() {
		for p := d.process(); r.ctx.Err() == nil; p = d.renew() {
			if err := d.manage(p); !p.dead() {
				r.violate("the %s manager ended by itself: %v", name, err)
			}
			close(p.ended)
		}
	})
	return d
}

func (d *deployment) renew() *process {
	p := &process{name: d.name, ended: make(chan struct{})}
	p.ctx, p.end = context.WithCancel(d.run.ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.current = p
	return p
}

func (d *deployment) process() *process {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.current
}

// manage runs a manager with the settings of a released one, as its ServiceAccount, on the run's namespace.
func (d *deployment) manage(p *process) error {
	restConfig := rest.CopyConfig(management.config)
	restConfig.Impersonate.UserName = fmt.Sprintf("system:serviceaccount:omnebula-%[1]s-system:omnebula-%[1]s-manager", d.name)
	restConfig.WarningHandler = rest.NoWarnings{}
	restConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return kubernetesTap{d.run, p, next} })
	if audit := d.run.options.Audit; audit != nil {
		restConfig.Wrap(audit(d.shard))
	}
	logger := funcr.New(func(prefix, args string) { d.run.log("%s %s %s", d.name, prefix, args) }, funcr.Options{Verbosity: 4})
	tagged := func(ctx context.Context) context.Context {
		return metadata.AppendToOutgoingContext(ctrl.LoggerInto(ctx, logger), callerKey, string(d.name))
	}
	mgr, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:         management.scheme,
		Logger:         logger,
		BaseContext:    func() context.Context { return tagged(context.Background()) },
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return management.Client.RESTMapper(), nil },
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Cache:          cache.Options{DefaultNamespaces: map[string]cache.Config{d.run.namespace: {}}, NewInformer: p.newInformer},
		Client:         client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}}, Unstructured: true}},
		Controller: config.Controller{
			MaxConcurrentReconciles: d.run.options.Concurrency, UsePriorityQueue: new(false), SkipNameValidation: new(true),
		},
		// Nothing of a dead manager may live on beside the next.
		GracefulShutdownTimeout: new(time.Duration(-1)),
	})
	if err != nil {
		return err
	}
	if err := providerPrograms[d.name].setup(tagged(p.ctx), mgr, provider.Options{WatchFilter: d.shard}); err != nil {
		return err
	}
	return mgr.Start(p.ctx)
}
