package serviceinstance

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

// stamp puts the instance's mark on an object, and its name for people.
func (p *pass) stamp(obj metav1.Object) {
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{addonsv1.OwnerLabel: p.mark}))
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{addonsv1.ServiceInstanceAnnotation: p.name()}))
}

func (p *pass) owns(obj metav1.Object) bool { return obj.GetLabels()[addonsv1.OwnerLabel] == p.mark }

func notOwned(kind, name string) error {
	return progress.Waitf(addonsv1.NotOwnedReason, "%s %s exists and was not made for this instance; it is left alone until it is removed", kind, name)
}

// refuseReusedID looks for what an earlier instance with this name and ownerID has left. That has the same mark,
// so a new record would take it over, and put new passwords in place of the old.
func (r *reconciler) refuseReusedID(ctx context.Context, p *pass) error {
	for _, left := range []struct {
		kind schema.GroupVersionKind
		key  client.ObjectKey
	}{
		{corev1.SchemeGroupVersion.WithKind("Secret"), p.passwordSecret()},
		{clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind), p.beside(p.id)},
	} {
		obj := &metav1.PartialObjectMetadata{}
		obj.SetGroupVersionKind(left.kind)
		if err := r.live.Get(ctx, left.key, obj); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading %s %s: %w", left.kind.Kind, left.key, err)
		}
		if p.owns(obj) {
			return reusedID(left.kind.Kind, left.key.Name)
		}
	}
	return nil
}

func reusedID(kind, name string) error {
	return progress.Waitf(addonsv1.CopiedManifestReason,
		"%s %s is from an earlier instance with this ownerID, and is left alone; restore that instance's record, or make this one again without ownerID and instanceID", kind, name)
}

// metadata starts an object of the plan's namespace that belongs with the instance's Cluster.
func (r *reconciler) metadata(p *pass, name string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: p.instance.PlanNamespace(), Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: p.record.Cluster.Name}}
	if r.options.WatchFilter != "" {
		meta.Labels[clusterv1.WatchLabel] = r.options.WatchFilter
	}
	if p.cluster != nil {
		setOwner(&meta, p.cluster, clusterv1.GroupVersion.String(), clusterv1.ClusterKind)
	}
	return meta
}
