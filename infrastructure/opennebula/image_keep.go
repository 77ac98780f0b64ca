package opennebula

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

func isKept(img *infrav1.OpenNebulaImage) bool {
	return metav1.HasAnnotation(img.ObjectMeta, infrav1.KeepImageAnnotation)
}

// keptFor is the annotation's value when the controller sets it. Any other is a user's, and stays.
func keptFor(cluster *clusterv1.Cluster) string { return "Cluster " + cluster.Name + " was orphaned" }

// keepForOrphans records an orphaning, since the object outlives the policy that asks for it.
func (r *imageImporter) keepForOrphans(ctx context.Context, img *infrav1.OpenNebulaImage, clusters []*clusterv1.Cluster) error {
	for _, cluster := range clusters {
		if isKept(img) || (!apiobject.IsDeleting(cluster) && !apiobject.IsDeleting(img)) {
			continue
		}
		orphaning, err := ownership.Orphaned(ctx, r.live, memberOf(img.Namespace, cluster.Name))
		if err != nil {
			return err
		}
		if orphaning {
			// Unlocked, because the policy may be gone before a second try.
			before := img.DeepCopy()
			metav1.SetMetaDataAnnotation(&img.ObjectMeta, infrav1.KeepImageAnnotation, keptFor(cluster))
			return r.client.Patch(ctx, img, client.MergeFrom(before))
		}
	}
	return nil
}

// reviewKeep undoes keepForOrphans if the policy was taken back. It returns a wait for as long as that can still
// happen, which is until the control plane has left its word on the Cluster.
func (r *imageImporter) reviewKeep(ctx context.Context, img *infrav1.OpenNebulaImage, clusters []*clusterv1.Cluster) error {
	i := slices.IndexFunc(clusters, func(c *clusterv1.Cluster) bool { return img.Annotations[infrav1.KeepImageAnnotation] == keptFor(c) })
	if i < 0 {
		return nil
	}
	member := memberOf(img.Namespace, clusters[i].Name)
	orphaning, err := ownership.Orphaning(ctx, r.live, member)
	if err != nil {
		return err
	}
	// Read second: a control plane that was missed has left its word by now.
	cluster, err := ownership.ClusterOf(ctx, r.live, member)
	if cluster == nil || metav1.HasAnnotation(cluster.ObjectMeta, controlplanev1.OrphanedAnnotation) {
		return err
	}
	if orphaning {
		return progress.Waitf(clusterv1.DeletingReason, "waiting for the orphaning of Cluster %s to be final", cluster.Name).RetryAfter(r.timing.BusyPoll)
	}
	if err := r.save(ctx, img, func() { delete(img.Annotations, infrav1.KeepImageAnnotation) }); err != nil {
		return err
	}
	return r.keepForOrphans(ctx, img, clusters)
}
