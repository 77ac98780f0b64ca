package helmrelease

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/helm"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/workload"
)

const dependentsRetry = 2 * time.Second

// graph holds a namespace's releases by name. They are the cache's, and must not be changed.
type graph map[string]*addonsv1.ClusterHelmRelease

func (d driver) graphAround(ctx context.Context, obj *addonsv1.ClusterHelmRelease) (graph, error) {
	list := &addonsv1.ClusterHelmReleaseList{}
	if err := d.releases.List(ctx, list, client.InNamespace(obj.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing ClusterHelmReleases: %w", err)
	}
	g := graph{}
	for i := range list.Items {
		g[list.Items[i].Name] = &list.Items[i]
	}
	g[obj.Name] = obj
	return g, nil
}

func dependenciesOf(obj *addonsv1.ClusterHelmRelease) []string {
	var names []string
	for _, dependency := range obj.Spec.DependsOn {
		names = append(names, dependency.Name)
	}
	return names
}

// path returns a chain of one or more dependencies that leads from one release to another, or nil.
func (g graph) path(from, to string) []string {
	seen := map[string]bool{}
	var follow func(name string) []string
	follow = func(name string) []string {
		if seen[name] || g[name] == nil {
			return nil
		}
		seen[name] = true
		for _, next := range dependenciesOf(g[name]) {
			if next == to {
				return []string{name, to}
			}
			if rest := follow(next); rest != nil {
				return append([]string{name}, rest...)
			}
		}
		return nil
	}
	return follow(from)
}

// unready says why a release cannot be built on in a cluster, or returns "".
func (g graph) unready(name, cluster string) string {
	switch dependency := g[name]; {
	case dependency == nil:
		return "does not exist"
	case !dependency.DeletionTimestamp.IsZero():
		return "is being deleted"
	case dependency.Status.ObservedGeneration != dependency.Generation:
		return "is not ready"
	case dependency.Status.Cluster(cluster).Name == "":
		return "does not pick this cluster"
	case !dependency.Status.Cluster(cluster).Ready:
		return "is not ready"
	}
	return ""
}

// dependents returns the releases that must be uninstalled before this one. In a cycle none could go first, so none waits.
func (g graph) dependents(name string) []*addonsv1.ClusterHelmRelease {
	var found []*addonsv1.ClusterHelmRelease
	for _, other := range g {
		if slices.Contains(dependenciesOf(other), name) && g.path(name, other.Name) == nil {
			found = append(found, other)
		}
	}
	return found
}

func (d driver) gateFor(ctx context.Context, obj *addonsv1.ClusterHelmRelease) (func(cluster string) error, error) {
	if len(obj.Spec.DependsOn) == 0 {
		return nil, nil
	}
	g, err := d.graphAround(ctx, obj)
	if err != nil {
		return nil, err
	}
	if cycle := g.path(obj.Name, obj.Name); cycle != nil {
		return nil, progress.Waitf(addonsv1.DependencyCycleReason, "dependsOn leads in a circle: %s", strings.Join(cycle, " -> "))
	}
	return func(cluster string) error {
		for _, name := range dependenciesOf(obj) {
			if why := g.unready(name, cluster); why != "" {
				return progress.Waitf(addonsv1.DependencyNotReadyReason, "waiting for ClusterHelmRelease %s, which %s", name, why)
			}
		}
		return nil
	}, nil
}

// awaitDependents asks the cluster which of them are installed, as their status is lost in a move.
func (d driver) awaitDependents(ctx context.Context, obj *addonsv1.ClusterHelmRelease, cluster *workload.Cluster) error {
	g, err := d.graphAround(ctx, obj)
	if err != nil {
		return err
	}
	var installed []string
	for _, dependent := range g.dependents(obj.Name) {
		if dependent.Spec.OwnerID == "" {
			continue
		}
		release := helm.Release{
			Cluster: cluster, Namespace: dependent.Spec.Namespace, Name: dependent.ReleaseName(), Mark: ownership.Label(dependent, dependent.Spec.OwnerID),
		}
		exists, err := release.Exists(ctx)
		if apierrors.IsForbidden(err) {
			// This release's kubeconfig may be confined to its own namespace.
			exists, err = dependent.Status.Cluster(cluster.Name).Release.Revision > 0, nil
		}
		if err != nil {
			return err
		}
		if exists {
			installed = append(installed, dependent.Name)
		}
	}
	if len(installed) > 0 {
		return progress.Waitf(addonsv1.DependentsRemainReason, "still needed by ClusterHelmRelease %s; delete that, or take %s from its dependsOn",
			progress.List(installed), obj.Name).RetryAfter(dependentsRetry)
	}
	return nil
}
