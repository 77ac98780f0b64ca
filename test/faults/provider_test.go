package faults_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr/funcr"
	"google.golang.org/grpc/metadata"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/omnebula/omnebula/addons"
	"github.com/omnebula/omnebula/bootstrap"
	"github.com/omnebula/omnebula/controlplane"
	"github.com/omnebula/omnebula/infrastructure"
	"github.com/omnebula/omnebula/internal/manager"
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

// callerKey is the gRPC metadata by which Omni's tap tells the processes apart, who share one key.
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
	id   string
	ctx  context.Context
	end  context.CancelFunc
	// ended is closed when the manager has returned.
	ended chan struct{}
	// started is set when its caches have filled.
	started atomic.Bool
	staleness
}

func (p *process) dead() bool { return p.ctx.Err() != nil }

// deaf spares the first lists: a manager that is stopped before it has them never returns.
func (p *process) deaf() bool { return p.dead() && p.started.Load() }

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
	p := &process{name: d.name, id: rand.Text(), ended: make(chan struct{})}
	p.ctx, p.end = context.WithCancel(d.run.ctx)
	d.run.processes.Store(p.id, p)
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
		return metadata.AppendToOutgoingContext(ctrl.LoggerInto(ctx, logger), callerKey, p.id)
	}
	mgr, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:         management.scheme,
		Logger:         logger,
		BaseContext:    func() context.Context { return tagged(context.Background()) },
		MapperProvider: func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return management.Client.RESTMapper(), nil },
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Cache:          cache.Options{DefaultNamespaces: map[string]cache.Config{d.run.namespace: {}}, NewInformer: p.newInformer, DefaultTransform: manager.TrimMetadata},
		Client:         manager.ClientOptions(),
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
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		defer stop()
		select {
		case <-mgr.Elected():
			p.started.Store(true)
			<-p.ctx.Done()
		case <-ctx.Done():
		}
	}()
	return mgr.Start(ctx)
}
