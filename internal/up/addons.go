package up

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonuse"
)

func (r reference) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.group(), Kind: r.Kind}
}

func (r reference) isInstance() bool { return r.groupKind() == addonuse.Instance }

// addonsInUse returns those of the objects whose deletion would take something out of another cluster, or would wait
// for someone else's ServiceInstance.
func (w *workflow) addonsInUse(ctx context.Context, made []reference, others []clusterv1.Cluster) (used []reference, _ error) {
	for _, ref := range made {
		if !addonuse.IsKind(ref.groupKind()) {
			continue
		}
		addon, err := ref.find(ctx, w.seedClient)
		if err != nil {
			return nil, err
		}
		if addon == nil {
			continue
		}
		user, err := w.userOf(ctx, addon, others)
		if err != nil {
			return nil, err
		}
		if user != "" {
			used = append(used, ref)
			w.reporter.Note(fmt.Sprintf("%s is kept, since it serves %s.", ref, user))
		}
	}
	return used, nil
}

func (w *workflow) userOf(ctx context.Context, addon *unstructured.Unstructured, clusters []clusterv1.Cluster) (string, error) {
	if referenceTo(addon).groupKind() == addonuse.Plan {
		instances := &unstructured.UnstructuredList{}
		instances.SetGroupVersionKind(addonsv1.GroupVersion.WithKind(addonsv1.ServiceInstanceKind + "List"))
		if err := w.seedClient.List(ctx, instances); err != nil && !meta.IsNoMatchError(err) {
			return "", fmt.Errorf("listing ServiceInstances: %w", err)
		}
		for _, instance := range instances.Items {
			if addonuse.Orders(&instance, addon) {
				return referenceTo(&instance).String(), nil
			}
		}
	}
	targets := addonuse.Targets(addon)
	i := slices.IndexFunc(clusters, func(cluster clusterv1.Cluster) bool {
		_, served := targets[cluster.Name]
		// One that names another cluster was meant for it, and is undone like all else.
		return served && cluster.Namespace == addon.GetNamespace() && addonuse.Selector(addon) != nil
	})
	if i < 0 {
		return "", nil
	}
	return "Cluster " + clusters[i].Name, nil
}
