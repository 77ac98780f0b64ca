package opennebula

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/clustertalos"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
)

// imageUsers are the objects of a namespace that can name an image. They may be the cache's own, for reading only.
type imageUsers struct {
	machines  infrav1.OpenNebulaMachineList
	templates infrav1.OpenNebulaMachineTemplateList
	clusters  infrav1.OpenNebulaClusterList
}

func imageUsersIn(ctx context.Context, reader client.Reader, namespace string) (*imageUsers, error) {
	users := &imageUsers{}
	var errs []error
	for _, list := range []client.ObjectList{&users.machines, &users.templates, &users.clusters} {
		errs = append(errs, reader.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, fmt.Errorf("listing the image's users: %w", err)
	}
	return users, nil
}

// sourcesOf returns what a cluster's machines and router name, and what its next machines may, each once. A template that
// belongs to no cluster may be any cluster's.
func (u *imageUsers) sourcesOf(cluster *clusterv1.Cluster) []*infrav1.OpenNebulaImageSource {
	var sources []*infrav1.OpenNebulaImageSource
	for i := range u.templates.Items {
		template := &u.templates.Items[i]
		if owner := ownership.ClusterName(template); owner == "" || owner == cluster.Name || len(template.OwnerReferences) > 1 {
			sources = append(sources, template.Spec.Template.Spec.Image)
		}
	}
	for i := range u.clusters.Items {
		if infra := &u.clusters.Items[i]; infra.Name == cluster.Spec.InfrastructureRef.Name && infra.Spec.Router != nil {
			sources = append(sources, infra.Spec.Router.Image)
		}
	}
	for i := range u.machines.Items {
		if m := &u.machines.Items[i]; ownership.ClusterName(m) == cluster.Name {
			sources = append(sources, m.Spec.Image)
		}
	}
	var distinct []*infrav1.OpenNebulaImageSource
	for _, source := range sources {
		same := func(other *infrav1.OpenNebulaImageSource) bool { return reflect.DeepEqual(source, other) }
		if source != nil && source.Imported() && !slices.ContainsFunc(distinct, same) {
			distinct = append(distinct, source)
		}
	}
	return distinct
}

// used reports whether an owner names the image. An object that no Cluster owns was made by hand, and always is.
func (r *imageImporter) used(ctx context.Context, reader client.Reader, img *infrav1.OpenNebulaImage, clusters []*clusterv1.Cluster) (bool, error) {
	// A cluster that is being deleted may still be orphaned.
	undecided := func(cluster *clusterv1.Cluster) bool {
		return isPausedCluster(cluster) || apiobject.IsDeleting(cluster)
	}
	if len(owningClusters(img)) == 0 || slices.ContainsFunc(clusters, undecided) {
		return true, nil
	}
	users, err := imageUsersIn(ctx, reader, img.Namespace)
	if err != nil {
		return false, err
	}
	r.pace.Begin(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(img)}, len(users.machines.Items))
	var version string
	if talos := img.Spec.Source.Talos; talos != nil {
		version = clustertalos.WithV(talos.Version)
	}
	digest := identifyImport(img.Spec.Source).digest
	for _, cluster := range clusters {
		followsCluster := false
		for _, source := range users.sourcesOf(cluster) {
			if identifyImport(withTalosVersion(*source, version)).digest != digest {
				continue
			}
			if source.Talos == nil || source.Talos.Version != "" {
				return true, nil
			}
			followsCluster = true
		}
		if followsCluster {
			if talos, err := clustertalos.Of(ctx, r.live, cluster); err != nil || !talos.Running || talos.Newest == version {
				return true, err
			}
		}
	}
	return false, nil
}

// ownVMs returns the IDs of the VMs that this shard's machines and routers in the namespace have through the image's connection.
func (r *imageImporter) ownVMs(ctx context.Context, inventory *one.Inventory, img *infrav1.OpenNebulaImage) (map[int]bool, error) {
	users, err := imageUsersIn(ctx, r.client, img.Namespace)
	if err != nil {
		return nil, err
	}
	own := map[int]bool{}
	addMarked := func(mark string) {
		for _, vm := range inventory.Labelled(mark) {
			own[vm.ID] = true
		}
	}
	for i := range users.machines.Items {
		m := &users.machines.Items[i]
		switch id := recordedID(m); {
		case m.ConnectionName() != img.ConnectionName() || !r.options.Watches(m):
		case id != nil:
			own[*id] = true
		default:
			addMarked(markOf(m))
		}
	}
	for i := range users.clusters.Items {
		if infra := &users.clusters.Items[i]; infra.ConnectionName() == img.ConnectionName() && r.options.Watches(infra) {
			addMarked(ownership.Mark(infra, infra.Spec.OwnerID))
		}
	}
	return own, nil
}
