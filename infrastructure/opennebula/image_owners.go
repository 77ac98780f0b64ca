package opennebula

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
)

// ownersAnnotation repeats the names of the Clusters that own an image. With its owner references alone, one that
// lost them, by hand or to --cascade=orphan, would pass for a user's own and stay for ever.
const ownersAnnotation = shared.KeyPrefix + "owning-clusters"

func owningClusters(img *infrav1.OpenNebulaImage) []string {
	names := sets.New(strings.Split(img.Annotations[ownersAnnotation], ",")...)
	for _, ref := range img.OwnerReferences {
		names.Insert(ownership.ClusterName(&metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{ref}}))
	}
	return sets.List(names.Delete(""))
}

func isOwnedBy(img *infrav1.OpenNebulaImage, cluster *clusterv1.Cluster) bool {
	return slices.ContainsFunc(img.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == cluster.UID })
}

// keepTies stores the names of the owners that exist, and puts back a finalizer or an owner reference that was removed.
func (r *imageImporter) keepTies(ctx context.Context, img *infrav1.OpenNebulaImage, clusters []*clusterv1.Cluster) error {
	if apiobject.IsDeleting(img) {
		return nil
	}
	tied := img.DeepCopy()
	if img.Spec.OwnerID != "" {
		controllerutil.AddFinalizer(tied, infrav1.OpenNebulaImageFinalizer)
	}
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
		// A move and the garbage collector take references off on purpose.
		if isOwnedBy(img, cluster) || apiobject.IsDeleting(cluster) || isPausedCluster(cluster) {
			continue
		}
		if err := controllerutil.SetOwnerReference(cluster, tied, r.client.Scheme()); err != nil {
			return err
		}
	}
	if len(names) > 0 {
		metav1.SetMetaDataAnnotation(&tied.ObjectMeta, ownersAnnotation, strings.Join(names, ","))
	}
	return r.save(ctx, img, func() { img.ObjectMeta = tied.ObjectMeta })
}
