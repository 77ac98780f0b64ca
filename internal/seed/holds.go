package seed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/remains"
)

const lookLimit = time.Minute

// HoldsError means that a seed holds the only copy of some clusters.
type HoldsError struct {
	// Clusters are their names, as namespace/name.
	Clusters []string
}

func (e *HoldsError) Error() string {
	return fmt.Sprintf("the seed holds the only copy of %s: move it with `omnebula pivot`, or delete it with `omnebula delete cluster`",
		strings.Join(e.Clusters, ", "))
}

// Clusters names the clusters that a seed holds, as namespace/name. A stopped seed stays so, and none of its
// controllers runs meanwhile.
func Clusters(ctx context.Context, dir string) (clusters []string, err error) {
	err = withSeed(ctx, dir, func(f folder, _ marker) (err error) {
		clusters, err = f.clusters(ctx)
		return err
	})
	return clusters, err
}

func (f folder) clusters(ctx context.Context) ([]string, error) {
	running, err := f.daemon().Running()
	if err != nil {
		return nil, err
	}
	look := f.clustersOnDisk
	if running {
		look = f.clustersServed
	}
	clusters, err := look(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot tell which clusters the seed holds: %w", err)
	}
	return clusters, nil
}

func (f folder) clustersServed(ctx context.Context) ([]string, error) {
	if _, err := f.awaitReady(ctx); err != nil {
		return nil, err
	}
	config, err := f.target().RESTConfig()
	if err != nil {
		return nil, err
	}
	return listClusters(ctx, config)
}

func (f folder) clustersOnDisk(ctx context.Context) (_ []string, err error) {
	if _, err := os.Stat(filepath.Join(f.cluster(), "etcd")); err != nil {
		return nil, ignoreAbsent(err)
	}
	found, err := f.findTools(ctx, "", func(string) {})
	if err == nil {
		err = f.daemon().Stop(ctx, 0)
	}
	if err != nil {
		return nil, err
	}
	bare, err := localcluster.Start(ctx, localcluster.Options{Dir: f.cluster(), Durable: true, Bare: true, Kubernetes: found.kubernetes()})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, bare.Stop()) }()
	return listClusters(ctx, bare.RESTConfig())
}

// listClusters tries for a while, since a server that has just started answers "not found" for kinds that it has.
func listClusters(ctx context.Context, config *rest.Config) ([]string, error) {
	finder, err := remains.NewFinder(ctx, config)
	if err != nil {
		return nil, err
	}
	var objects []remains.Object
	var cause error
	err = wait.PollUntilContextTimeout(ctx, 4*pollInterval, lookLimit, true, func(ctx context.Context) (bool, error) {
		objects, cause = finder.In(ctx, metav1.NamespaceAll)
		return cause == nil, nil
	})
	if err != nil {
		return nil, errors.Join(cause, err)
	}
	var names []string
	for _, object := range objects {
		names = append(names, object.Namespace+"/"+object.Cluster)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
