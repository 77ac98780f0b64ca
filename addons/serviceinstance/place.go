package serviceinstance

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/offering"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// candidate is a Cluster that could take a new instance.
type candidate struct {
	cluster   *clusterv1.Cluster
	instances int
	// conflict says that it has one of the plan's shared charts in another version.
	conflict bool
}

// place chooses a new instance's Cluster, for good, and stores its first record.
func (r *reconciler) place(ctx context.Context, p *pass, wanted *desired) error {
	if err := r.refuseReusedID(ctx, p); err != nil {
		return err
	}
	r.placing.Lock()
	defer r.placing.Unlock()
	record := servicerecord.Record{Instance: p.name(), Cluster: servicerecord.Cluster{Name: p.id, Dedicated: true}}
	if wanted.plan.Spec.Placement.DedicatedCluster == nil {
		candidates, err := r.candidates(ctx, wanted.plan)
		if err != nil {
			return err
		}
		if p.cluster, err = choose(wanted.plan, candidates); err != nil {
			return err
		}
		record.Cluster = servicerecord.Cluster{Name: p.cluster.Name}
	}
	return r.commit(ctx, p, record, wanted)
}

func (r *reconciler) candidates(ctx context.Context, plan *addonsv1.ServicePlan) ([]candidate, error) {
	clusters, releases := &clusterv1.ClusterList{}, &addonsv1.ClusterHelmReleaseList{}
	if err := cmp.Or(
		r.cache.List(ctx, clusters, client.InNamespace(plan.Namespace)),
		r.cache.List(ctx, releases, client.InNamespace(plan.Namespace), client.HasLabels{addonsv1.SharedChartLabel}),
	); err != nil {
		return nil, fmt.Errorf("listing Clusters and their charts: %w", err)
	}
	records, err := servicerecord.Headers(ctx, r.live, plan.Namespace)
	if err != nil {
		return nil, err
	}
	instances, conflicts := map[string]int{}, map[string]bool{}
	for _, record := range records {
		instances[record.Labels[clusterv1.ClusterNameLabel]]++
	}
	for _, release := range releases.Items {
		if wantsOtherVersion(plan, release.Spec.Chart) {
			conflicts[release.Spec.ClusterRef.Name] = true
		}
	}
	candidates := make([]candidate, len(clusters.Items))
	for i, cluster := range clusters.Items {
		candidates[i] = candidate{cluster: &clusters.Items[i], instances: instances[cluster.Name], conflict: conflicts[cluster.Name]}
	}
	return candidates, nil
}

func wantsOtherVersion(plan *addonsv1.ServicePlan, installed addonsv1.HelmChart) bool {
	return slices.ContainsFunc(plan.Spec.Services, func(service addonsv1.PlanService) bool {
		operator := service.OperatorCRDConfiguration
		return operator != nil && slices.ContainsFunc(operator.HelmChartDependencies, func(dependency addonsv1.HelmChartDependency) bool {
			return dependency.Chart.Name == installed.Name && dependency.Chart.Version != installed.Version
		})
	})
}

// choose prefers a Cluster with no conflict, then an available one, then the one with the fewest instances.
func choose(plan *addonsv1.ServicePlan, candidates []candidate) (*clusterv1.Cluster, error) {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
		return !offering.Selects(plan.Spec.Placement.ClusterSelector, c.cluster) || !takesInstances(c.cluster)
	})
	if len(candidates) == 0 {
		return nil, progress.Waitf(addonsv1.NoClusterReason, "no Cluster that ServicePlan %s may use can take an instance; its author must add or unpause one", plan.Name)
	}
	unavailable := func(c candidate) bool { return !conditions.IsTrue(c.cluster, clusterv1.AvailableCondition) }
	return slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(falseFirst(a.conflict, b.conflict), falseFirst(unavailable(a), unavailable(b)),
			cmp.Compare(a.instances, b.instances), cmp.Compare(a.cluster.Name, b.cluster.Name))
	}).cluster, nil
}

func takesInstances(cluster *clusterv1.Cluster) bool {
	dedicated := metav1.HasLabel(cluster.ObjectMeta, addonsv1.OwnerLabel)
	return !dedicated && cluster.DeletionTimestamp.IsZero() && !ptr.Deref(cluster.Spec.Paused, false) && !ownership.MovedAway(cluster)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// mayStay refuses an upgrade to a version that its author did not mean for the instance's Cluster.
func mayStay(plan *addonsv1.ServicePlan, recorded servicerecord.Cluster, cluster *clusterv1.Cluster) error {
	switch placement := plan.Spec.Placement; {
	case recorded.Dedicated && placement.DedicatedCluster != nil:
		return nil
	case !recorded.Dedicated && cluster == nil:
		return clusterNotFound(recorded.Name)
	case !recorded.Dedicated && offering.Selects(placement.ClusterSelector, cluster):
		return nil
	}
	return progress.Waitf(addonsv1.PlacementDiffersReason, "version %s may not run on Cluster %s, and an instance never changes clusters; order a new one", plan.Spec.Version, recorded.Name)
}

func clusterNotFound(name string) error {
	return progress.Waitf(addonsv1.ClusterNotFoundReason, "Cluster %s is gone, and the instance is not placed again; restore the Cluster, or delete the instance", name)
}
