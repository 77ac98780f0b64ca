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

// HoldsError means that a seed holds the only copy of something that runs.
type HoldsError struct {
	// Clusters are their names, as namespace/name.
	Clusters []string
	// Instances are ServiceInstances that a move has left behind, named likewise.
	Instances []string
}

func (e *HoldsError) Error() string {
	if len(e.Clusters) == 0 {
		return fmt.Sprintf("the seed holds the only copy of ServiceInstance %s, whose cluster has moved away: "+
			"move that namespace too with `clusterctl move`, or give it up with `omnebula seed remove --force`", strings.Join(e.Instances, ", "))
	}
	return fmt.Sprintf("the seed holds the only copy of %s: move it with `omnebula pivot`, or delete it with `omnebula delete cluster`",
		strings.Join(e.Clusters, ", "))
}

// Clusters names the clusters that a seed holds, as namespace/name. A stopped seed stays so, and none of its
// controllers runs meanwhile.
func Clusters(ctx context.Context, dir string) (clusters []string, err error) {
	err = withSeed(ctx, dir, func(f folder, _ marker) error {
		held, err := f.holdings(ctx)
		clusters = held.Clusters
		return err
	})
	return clusters, err
}

func (f folder) holdings(ctx context.Context) (HoldsError, error) {
	running, err := f.daemon().Running()
	if err != nil {
		return HoldsError{}, err
	}
	look := f.heldOnDisk
	if running {
		look = f.heldServed
	}
	held, err := look(ctx)
	if err != nil {
		return HoldsError{}, fmt.Errorf("cannot tell which clusters the seed holds: %w", err)
	}
	return held, nil
}

func (f folder) heldServed(ctx context.Context) (HoldsError, error) {
	if _, err := f.awaitReady(ctx); err != nil {
		return HoldsError{}, err
	}
	config, err := f.target().RESTConfig()
	if err != nil {
		return HoldsError{}, err
	}
	return listHeld(ctx, config)
}

func (f folder) heldOnDisk(ctx context.Context) (_ HoldsError, err error) {
	if _, err := os.Stat(filepath.Join(f.cluster(), "etcd")); err != nil {
		return HoldsError{}, ignoreAbsent(err)
	}
	found, err := f.findTools(ctx, "", func(string) {})
	if err == nil {
		err = f.daemon().Stop(ctx, 0)
	}
	if err != nil {
		return HoldsError{}, err
	}
	bare, err := localcluster.Start(ctx, localcluster.Options{Dir: f.cluster(), Durable: true, Bare: true, Kubernetes: found.kubernetes()})
	if err != nil {
		return HoldsError{}, err
	}
	defer func() { err = errors.Join(err, bare.Stop()) }()
	return listHeld(ctx, bare.RESTConfig())
}

// listHeld tries for a while, since a server that has just started answers "not found" for kinds that it has.
func listHeld(ctx context.Context, config *rest.Config) (HoldsError, error) {
	finder, err := remains.NewFinder(ctx, config)
	if err != nil {
		return HoldsError{}, err
	}
	var objects []remains.Object
	var instances []string
	var cause error
	err = wait.PollUntilContextTimeout(ctx, 4*pollInterval, lookLimit, true, func(ctx context.Context) (bool, error) {
		if objects, cause = finder.In(ctx, metav1.NamespaceAll); cause == nil {
			instances, cause = strandedInstances(ctx, config)
		}
		return cause == nil, nil
	})
	if err != nil {
		return HoldsError{}, errors.Join(cause, err)
	}
	var names []string
	for _, object := range objects {
		names = append(names, object.Namespace+"/"+object.Cluster)
	}
	slices.Sort(names)
	return HoldsError{Clusters: slices.Compact(names), Instances: instances}, nil
}
