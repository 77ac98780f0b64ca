package teardown

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/seed"
)

// ErrNotFound means that every management cluster that was asked has answered that it has no such cluster.
var ErrNotFound = errors.New("not found")

// sighting is what one management cluster says of the cluster.
type sighting struct {
	target  kube.Target
	manager *manager
	cluster *clusterv1.Cluster // Nil if it has none, or did not answer.
	err     error
}

func (d *Deletion) lookAt(ctx context.Context, target kube.Target) sighting {
	s := sighting{target: target}
	if s.manager, s.err = connect(target); s.err == nil {
		s.cluster, s.err = s.manager.cluster(ctx, d.Cluster)
	}
	return s
}

func (s sighting) is(other sighting) bool {
	return s.cluster != nil && other.cluster != nil && s.cluster.UID == other.cluster.UID
}

// locate finds the cluster where the user said. Told nothing, it asks those that the folder knows and kubectl's.
func (d *Deletion) locate(ctx context.Context) (found sighting, err error) {
	inSeed, err := d.lookAtSeed(ctx)
	if err != nil {
		return found, err
	}
	var saved sighting
	if _, err := os.Stat(d.SavedKubeconfig); err == nil {
		saved = d.lookAt(ctx, kube.Target{Kubeconfig: d.SavedKubeconfig})
	}
	sightings := []sighting{d.lookAt(ctx, d.Target)}
	if d.Target == (kube.Target{}) {
		// It may be the one that is meant, so kubectl's cluster must not stand in for it.
		if saved.err != nil && inSeed.cluster == nil {
			return found, fmt.Errorf("the cluster %s that was made from this folder does not answer (%w): "+
				"renew its kubeconfig with `omnebula up`, or choose with --kubeconfig or --context", d.Cluster, saved.err)
		}
		sightings = []sighting{inSeed, saved, sightings[0]}
	}
	if found, err = choose(sightings); errors.Is(err, ErrNotFound) {
		return found, fmt.Errorf("cluster %s: %w%s", d.Cluster, err, alternatives(ctx, sightings, d.Cluster.Namespace))
	} else if err != nil {
		return found, fmt.Errorf("cluster %s: %w", d.Cluster, err)
	}
	d.inSeed = found.is(inSeed)
	d.journal = journal{UID: found.cluster.UID, Own: d.inSeed || found.is(saved)}
	return found, nil
}

// lookAtSeed starts a stopped seed only if that holds the cluster, and the user has named no other place.
func (d *Deletion) lookAtSeed(ctx context.Context) (sighting, error) {
	status, err := seed.Inspect(d.Folder.Seed())
	if err != nil || !status.Exists || (!status.Running && d.Target != kube.Target{} && d.Target != status.Target) {
		return sighting{}, err
	}
	held, err := seed.Clusters(ctx, d.Folder.Seed())
	if err != nil || !slices.Contains(held, d.Cluster.String()) {
		return sighting{}, err
	}
	if err := d.resumeSeed(ctx); err != nil {
		return sighting{}, err
	}
	s := d.lookAt(ctx, d.seed)
	return s, s.err
}

// choose returns the first sighting of the cluster, unless another is of a namesake.
func choose(sightings []sighting) (sighting, error) {
	var found []sighting
	var errs []error
	var asked []string
	for _, s := range sightings {
		if s.cluster != nil && !slices.ContainsFunc(found, s.is) {
			found = append(found, s)
		}
		if s.manager != nil {
			asked = append(asked, s.target.String())
		}
		errs = append(errs, s.err)
	}
	switch err := errors.Join(errs...); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return sighting{}, fmt.Errorf("%s and %s each have one of that name: choose with --kubeconfig or --context", found[0].target, found[1].target)
	case err != nil:
		return sighting{}, err
	default:
		return sighting{}, fmt.Errorf("%w with %s", ErrNotFound, strings.Join(asked, " or "))
	}
}

// alternatives names the namespace's clusters for the end of a message. It is "" if they cannot be listed.
func alternatives(ctx context.Context, sightings []sighting, namespace string) string {
	var names []string
	for _, s := range sightings {
		if s.manager == nil {
			continue
		}
		var clusters clusterv1.ClusterList
		if err := s.manager.List(ctx, &clusters, client.InNamespace(namespace)); err != nil {
			return ""
		}
		for _, cluster := range clusters.Items {
			names = append(names, cluster.Name)
		}
	}
	slices.Sort(names)
	return "; " + phrase.Choices(slices.Compact(names))
}
