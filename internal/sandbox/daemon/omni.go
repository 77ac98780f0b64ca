package daemon

import (
	"context"
	"log/slog"

	"k8s.io/client-go/rest"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

func (d *daemon) startOmni(ctx context.Context) (err error) {
	if d.omni, err = omni.Start(ctx, omni.Options{Workloads: workloads{d.cluster}, Logger: slog.Default()}); err != nil {
		return err
	}
	d.omniKey = d.omni.ServiceAccountKey()
	d.stops = append(d.stops, func() error {
		d.omni.Close()
		return nil
	})
	return d.addDefaultClasses(ctx)
}

// workloads gives each of Omni's clusters a real kube-apiserver.
type workloads struct{ cluster *localcluster.Cluster }

func (w workloads) Start(ctx context.Context, clusterUUID string) (*rest.Config, error) {
	server, err := w.cluster.StartAPIServer(ctx, clusterUUID)
	if err != nil {
		return nil, err
	}
	return server.RESTConfig(), nil
}

func (w workloads) Stop(clusterUUID string) error {
	return w.cluster.RemoveAPIServer(context.Background(), clusterUUID)
}

func (w workloads) Snapshot(ctx context.Context, clusterUUID string) (map[string][]byte, error) {
	return w.cluster.SnapshotAPIServer(ctx, clusterUUID)
}

func (w workloads) Restore(ctx context.Context, clusterUUID string, contents map[string][]byte) error {
	return w.cluster.RestoreAPIServer(ctx, clusterUUID, contents)
}
