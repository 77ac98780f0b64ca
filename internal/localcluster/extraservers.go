package localcluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"
)

// bareFlags turn off the admission plugins that rely on a controller manager: one wants a default ServiceAccount,
// the others add taints and finalizers that nothing would remove.
var bareFlags = []string{"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection"}

var unsafeInFileName = regexp.MustCompile(`[^a-zA-Z0-9.-]`)

// extraServer is the place of one named API server. Its lock orders the calls for that name only.
type extraServer struct {
	mu      sync.Mutex
	running *APIServer
	// host has the server's stand-ins; nil if it cannot have any.
	host *parts
}

// StartAPIServer starts a further kube-apiserver on the cluster's etcd, and returns once it is ready. Any name will do.
// Objects and keys stored under it by an earlier run are kept, and a server that is already running is returned as it is.
//
// If the cluster has stand-ins, the server gets its own with the first Deployment that a local program stands for,
// and a controller manager also with the first namespace that is deleted.
// Its Pods are bound to its Nodes, which the caller keeps, and it has no cert-manager until CertManager is applied.
func (c *Cluster) StartAPIServer(ctx context.Context, name string) (*APIServer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.lifetime, cancel)()

	var server *APIServer
	err := c.withExtraServer(name, func(extra *extraServer) (err error) {
		if extra.running == nil || extra.running.process.exited() {
			extra.stop()
			err = c.launchExtraServer(ctx, name, extra)
		}
		server = extra.running
		return err
	})
	return server, err
}

func (c *Cluster) launchExtraServer(ctx context.Context, name string, extra *extraServer) (err error) {
	spec := c.extraServerSpec(name)
	if c.runner == nil {
		extra.running, err = c.launchAPIServer(ctx, spec)
		return err
	}
	s := &standIns{
		state: c.state, options: c.options, dir: spec.dir,
		logSuffix: "-" + fileName(name), socket: c.state.socket(digest(name) + ".sock"),
	}
	egressFlag, err := writeEgressConfig(spec.dir, s.socket)
	if err != nil {
		return err
	}
	spec.flags = append([]string{egressFlag}, spec.flags...)
	if extra.running, err = c.launchAPIServer(ctx, spec); err != nil {
		return err
	}
	extra.host = newParts(c.lifetime, c.failed)
	s.parts, s.server = extra.host, extra.running
	return s.hostOnDemand()
}

// StopAPIServer stops a server started by StartAPIServer, if it runs, and keeps its objects.
func (c *Cluster) StopAPIServer(name string) {
	// The only error is that the cluster has stopped, and the server with it.
	_ = c.withExtraServer(name, func(extra *extraServer) error {
		extra.stop()
		return nil
	})
}

// RemoveAPIServer stops a server started by StartAPIServer, if it runs, and deletes its objects and keys.
func (c *Cluster) RemoveAPIServer(ctx context.Context, name string) error {
	return c.withExtraServer(name, func(extra *extraServer) error {
		extra.stop()
		spec := c.extraServerSpec(name)
		if err := c.etcd.deletePrefix(ctx, spec.etcdPrefix+"/"); err != nil {
			return fmt.Errorf("deleting the objects of API server %q: %w", name, err)
		}
		return os.RemoveAll(spec.dir)
	})
}

func (c *Cluster) withExtraServer(name string, do func(*extraServer) error) error {
	c.mu.Lock()
	extra := c.extraServers[name]
	if extra == nil {
		extra = &extraServer{}
		c.extraServers[name] = extra
	}
	c.mu.Unlock()

	extra.mu.Lock()
	defer extra.mu.Unlock()
	if c.lifetime.Err() != nil {
		return errors.New("the local cluster has stopped")
	}
	return do(extra)
}

func (c *Cluster) stopExtraServers() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, extra := range c.extraServers {
		extra.mu.Lock()
		extra.stop()
		extra.mu.Unlock()
	}
}

func (c *Cluster) extraServerSpec(name string) apiServerSpec {
	id := fileName(name)
	return apiServerSpec{
		name:       "kube-apiserver-" + id,
		dir:        c.state.path("servers", id),
		etcdPrefix: "/servers/" + id,
		flags:      bareFlags,
	}
}

func (e *extraServer) stop() {
	if e.host != nil {
		_ = e.host.undoAll() // Only closing a log or a socket can fail.
		e.host = nil
	}
	if e.running != nil {
		e.running.stop()
		e.running = nil
	}
}

// fileName turns any text into a short, recognisable file name that no other text shares.
func fileName(text string) string {
	return fmt.Sprintf("%.80s-%s", unsafeInFileName.ReplaceAllString(text, "_"), digest(text))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}
