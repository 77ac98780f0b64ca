package localcluster

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/omnebula/omnebula/internal/programs"
)

const (
	pollInterval = 50 * time.Millisecond
	startTimeout = 5 * time.Minute
)

// Options configure a cluster.
type Options struct {
	// Dir holds the cluster's data, keys and logs, and is made private to the user.
	// Starting again in the same folder resumes the cluster.
	Dir string
	// Kubernetes names the programs to run. Unset, they are looked up with programs.FindKubernetes.
	Kubernetes programs.Kubernetes
	// Images says which program stands for a Deployment's image. A key is a whole reference, a repository without
	// tag or digest, or a repository's last elements ("omnebula/manager"); the most exact match wins.
	Images map[string]Program
	// ServerEnv holds NAME=value entries for kube-apiserver and kube-controller-manager, which inherit nothing.
	ServerEnv []string
	// APIServerFlags are further flags for the cluster's own kube-apiserver.
	APIServerFlags []string
	// Durable makes etcd sync each write to disk. Set it when the cluster holds the only copy of something real.
	Durable bool
	// Bare starts etcd and kube-apiserver only: no garbage collection, no Deployments, no webhooks.
	Bare bool
	// ForKubelet, if set, leaves Deployments to a scheduler and a kubelet that the caller runs. Images is then unused.
	ForKubelet *ServiceNetwork
}

// Cluster is a running control plane. Its methods are safe for concurrent use.
type Cluster struct {
	// APIServer is the cluster's own API server.
	*APIServer

	*parts

	options Options
	state   *state
	etcd    *etcd
	runner  *runner

	mu           sync.Mutex
	extraServers map[string]*extraServer
}

// Start starts a cluster and returns once it takes manifests. The context bounds only the start; the cluster runs
// until Stop. If another cluster runs in the folder, the error is ErrInUse.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	c := &Cluster{parts: newParts(context.WithoutCancel(ctx), make(chan error, 1)), options: options, extraServers: map[string]*extraServer{}}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if c.options.Kubernetes == (programs.Kubernetes{}) {
		if c.options.Kubernetes, err = programs.FindKubernetes(); err != nil {
			return err
		}
	}
	if c.state, err = openState(c.options.Dir); err != nil {
		return err
	}
	c.undo = append(c.undo, c.state.close)

	if c.etcd, err = startEtcd(ctx, c.state, c.options.Durable); err != nil {
		return err
	}
	c.undo = append(c.undo, c.etcd.stop)
	c.onStop(c.stopExtraServers)

	if c.options.Bare {
		return c.startOwnAPIServer(ctx, bareFlags)
	}
	if c.options.ForKubelet != nil {
		return c.startForKubelet(ctx, *c.options.ForKubelet)
	}
	return c.startWithStandIns(ctx)
}

func (c *Cluster) startOwnAPIServer(ctx context.Context, flags []string, addresses ...net.IP) (err error) {
	flags = slices.Concat(flags, c.options.APIServerFlags)
	spec := apiServerSpec{name: "kube-apiserver", dir: c.state.path("apiserver"), etcdPrefix: "/registry", flags: flags, addresses: addresses}
	if c.APIServer, err = c.launchAPIServer(ctx, spec); err != nil {
		return err
	}
	c.own(c.process)
	return nil
}

// Failed delivers the cause when a part of the control plane ends before Stop is called.
func (c *Cluster) Failed() <-chan error { return c.failed }

// LogDir returns the folder with one log for each server and each Deployment.
func (c *Cluster) LogDir() string { return c.state.path("logs") }

// Stop ends every process of the cluster and returns once they have gone. Data and logs stay in the folder.
func (c *Cluster) Stop() error { return c.undoAll() }
