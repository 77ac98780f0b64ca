package ownership

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// Orphaning reports whether the object's cluster is being deleted with deletePolicy.orphan. The object must then
// be let go with no remote effect. Ask after seeing the deletion and before each destructive call.
//
// The reader must be the API server: the policy may be younger than any cache. The manager needs get on
// namespaces and clusters, and list on omnicontrolplanes, a kind that need be neither installed nor in its scheme.
func Orphaning(ctx context.Context, live client.Reader, obj metav1.Object) (bool, error) {
	if ClusterName(obj) == "" {
		return false, nil
	}
	cluster, err := ClusterOf(ctx, live, obj)
	if err != nil || (cluster != nil && controlplanev1.NameOfOmniControlPlane(cluster) == "") {
		return false, err
	}
	controlPlane, orphan, err := controlPlaneOf(ctx, live, obj, cluster)
	if err == nil && controlPlane == nil {
		err = requireCurrent(ctx, live, obj)
	}
	if err != nil || !orphan {
		return false, err
	}
	if cluster == nil || !cluster.DeletionTimestamp.IsZero() || !controlPlane.GetDeletionTimestamp().IsZero() {
		return true, nil
	}
	// A namespace is emptied kind by kind, so a machine's turn may come before the Cluster's.
	namespace := &metav1.PartialObjectMetadata{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	if err := live.Get(ctx, client.ObjectKey{Name: obj.GetNamespace()}, namespace); err != nil {
		return false, fmt.Errorf("reading namespace %s: %w", obj.GetNamespace(), err)
	}
	return !namespace.DeletionTimestamp.IsZero(), nil
}

// Orphaned is Orphaning for an object that may outlive the control plane, such as an infrastructure cluster.
func Orphaned(ctx context.Context, live client.Reader, obj metav1.Object) (bool, error) {
	if orphaning, err := Orphaning(ctx, live, obj); orphaning || err != nil {
		return orphaning, err
	}
	// The control plane leaves its word before it goes, so the Cluster is read after the control plane was missed.
	cluster, err := ClusterOf(ctx, live, obj)
	if err != nil || (cluster != nil && metav1.HasAnnotation(cluster.ObjectMeta, controlplanev1.OrphanedAnnotation)) {
		return err == nil, err
	}
	return false, requireCurrent(ctx, live, obj)
}

// requireCurrent returns a conflict for a cache's copy of an object that has been let go since. The policy goes
// after the objects that ask for it, so to such a copy an orphaning would look like an ordinary deletion.
func requireCurrent(ctx context.Context, live client.Reader, obj metav1.Object) error {
	cached, stored := obj.(client.Object)
	if !stored || obj.GetDeletionTimestamp().IsZero() {
		return nil
	}
	current, _ := cached.DeepCopyObject().(client.Object)
	current.SetFinalizers(nil)
	err := live.Get(ctx, client.ObjectKeyFromObject(cached), current)
	if apierrors.IsNotFound(err) || (err == nil && (current.GetUID() != obj.GetUID() || !slices.Equal(current.GetFinalizers(), obj.GetFinalizers()))) {
		return apierrors.NewConflict(schema.GroupResource{}, obj.GetName(), errors.New("the cache is behind"))
	}
	return err
}

// controlPlaneOf returns the control plane of the object's cluster, or nil, and whether it has deletePolicy.orphan.
// It is found by its own label or owner once the Cluster is gone.
func controlPlaneOf(ctx context.Context, live client.Reader, obj metav1.Object, cluster *clusterv1.Cluster) (found metav1.Object, orphan bool, _ error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(controlplanev1.GroupVersion.WithKind(controlplanev1.OmniControlPlaneKind + "List"))
	options := []client.ListOption{client.InNamespace(obj.GetNamespace())}
	if cluster != nil {
		options = append(options, client.MatchingFields{metav1.ObjectNameField: cluster.Spec.ControlPlaneRef.Name})
	}
	switch err := live.List(ctx, list, options...); {
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		return nil, false, nil
	case err != nil:
		return nil, false, fmt.Errorf("reading the cluster's delete policy: %w", err)
	}
	for i := range list.Items {
		controlPlane := &list.Items[i]
		orphan, _, err := unstructured.NestedBool(controlPlane.Object, "spec", "deletePolicy", "orphan")
		if err != nil {
			return nil, false, fmt.Errorf("reading the cluster's delete policy: %w", err)
		}
		if cluster == nil && ClusterName(controlPlane) != ClusterName(obj) {
			continue
		}
		if found = controlPlane; orphan {
			return found, true, nil
		}
	}
	return found, false, nil
}
