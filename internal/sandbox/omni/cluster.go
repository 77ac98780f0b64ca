package omni

import (
	"context"
	"time"

	"github.com/google/uuid"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/client-go/rest"
)

// Workloads runs the API servers of workload clusters. Its methods may block, and are called
// concurrently for different clusters. Nodes send no heartbeats, so no node lifecycle controller may run.
type Workloads interface {
	// Start returns administrative access to a new API server once that is ready. The context lasts
	// as long as the cluster. After an error, Start is called again.
	Start(ctx context.Context, clusterUUID string) (*rest.Config, error)
	// Stop ends an API server that Start returned.
	Stop(clusterUUID string) error
}

// cluster is what Omni remembers about a cluster beyond its spec.
type cluster struct {
	name string
	uuid string
	stop context.CancelFunc

	initialTalos       string
	finishedTalos      string
	finishedKubernetes string
	// lastTalos and lastKubernetes are what the spec said in the last pass.
	lastTalos, lastKubernetes string
	upgrades                  []UpgradeEvent

	bootstrapped bool
	etcd         etcd

	backups backups

	hasAPI bool
	// startAPI is nil once it has been called, and for a cluster that gets no API server.
	startAPI func(from *snapshot)
	// api is nil until the API server is ready.
	api      *workloadAPI
	apiError string
}

// up reports whether the cluster's Kubernetes API works.
func (c *cluster) up() bool { return c.etcd.hasQuorum() && (c.api != nil || !c.hasAPI) }

// openClusters starts the clusters that are new, and ends those that are going and have no sets left.
func (p *pass) openClusters(ctx context.Context) {
	for name, spec := range p.specs {
		p.protect(ctx, spec)
		if p.clusters[name] == nil {
			p.clusters[name] = p.startCluster(ctx, spec)
			p.history[name] = &ControlPlaneHistory{}
		}
		p.startAPI(p.clusters[name])
	}
	inUse := map[string]bool{}
	for _, set := range p.sets {
		inUse[label(set, omnires.LabelCluster)] = true
	}
	for _, m := range p.members {
		inUse[m.cluster.name] = true
	}
	for name, c := range p.clusters {
		if p.clusterGoing(name) && !inUse[name] {
			p.destroyAttachments(ctx, name)
			c.stop()
			delete(p.clusters, name)
		}
	}
}

func (s *Server) startCluster(ctx context.Context, spec *omnires.Cluster) *cluster {
	c := &cluster{
		name:         spec.Metadata().ID(),
		uuid:         uuid.NewString(),
		initialTalos: spec.TypedSpec().Value.TalosVersion,
		hasAPI:       s.options.Workloads != nil,
	}
	ctx, c.stop = context.WithCancel(ctx)
	if c.hasAPI && !tearingDown(spec) {
		c.startAPI = func(from *snapshot) { s.running.Go(func() { s.runWorkload(ctx, c, from) }) }
	}
	return c
}

// startAPI waits for the control-plane set, which says whether etcd starts from a backup.
func (p *pass) startAPI(c *cluster) {
	set := p.sets[omnires.ControlPlanesResourceID(c.name)]
	if set == nil || c.startAPI == nil {
		return
	}
	from, err := p.snapshotFor(set)
	if err != nil {
		c.apiError = err.Error()
		return
	}
	c.startAPI(from)
	c.startAPI = nil
}

// runWorkload keeps an API server for as long as the cluster exists.
func (s *Server) runWorkload(ctx context.Context, c *cluster, from *snapshot) {
	if err := s.restore(ctx, c, from); err != nil {
		s.update(func() { c.apiError = err.Error() })
		return
	}
	config, err := s.options.Workloads.Start(ctx, c.uuid)
	for err != nil {
		s.update(func() { c.apiError = err.Error() })
		if !sleep(ctx, time.Second) {
			return
		}
		config, err = s.options.Workloads.Start(ctx, c.uuid)
	}
	api, err := newWorkloadAPI(ctx, config, s.options.Logger)
	s.update(func() {
		if c.api, c.apiError = api, ""; err != nil {
			c.apiError = err.Error()
		}
	})
	if err == nil {
		s.keepManifests(ctx, c.name, api.config)
	}
	<-ctx.Done()
	if err := s.options.Workloads.Stop(c.uuid); err != nil {
		s.options.Logger.Error("Could not stop an API server", "cluster", c.name, "error", err)
	}
}

func (p *pass) clusterLocked(name string) bool {
	return p.specs[name] != nil && hasAnnotation(p.specs[name], omnires.ClusterLocked)
}
