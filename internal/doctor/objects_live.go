package doctor

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FromCluster takes the objects of a management cluster's namespace, or of all for "". It needs list on their
// kinds, and get on the Secrets that the connections name.
func FromCluster(ctx context.Context, c client.Client, namespace string) (*Objects, error) {
	objects := &Objects{live: true, reader: c, secret: func(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
		secret := &corev1.Secret{}
		return secret, c.Get(ctx, key, secret)
	}}
	kinds := []schema.GroupVersionKind{
		clusterKind, deploymentKind, machineKind, omniConnectionKind, omniControlPlaneKind,
		oneConnectionKind, oneClusterKind, oneImageKind, oneMachineKind, oneTemplateKind,
		siteConnectionKind, siteClusterKind, siteMachineKind, siteTemplateKind,
	}
	for _, kind := range kinds {
		if err := objects.list(ctx, c, kind, namespace); err != nil {
			return nil, err
		}
	}
	// Only the Clusters tell which other control planes there are.
	for _, cluster := range objects.clusters {
		if !cluster.Spec.ControlPlaneRef.IsDefined() {
			continue
		}
		mapping, err := c.RESTMapper().RESTMapping(cluster.Spec.ControlPlaneRef.GroupKind())
		if err == nil && !slices.Contains(kinds, mapping.GroupVersionKind) {
			kinds = append(kinds, mapping.GroupVersionKind)
			err = objects.list(ctx, c, mapping.GroupVersionKind, namespace)
		}
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
	}
	return objects, nil
}

// list takes a kind whose provider is not installed for one without objects.
func (o *Objects) list(ctx context.Context, c client.Reader, kind schema.GroupVersionKind, namespace string) error {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := c.List(ctx, list, client.InNamespace(namespace)); err != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing each %s: %w", kind.Kind, err)
	}
	for _, item := range list.Items {
		data, err := item.MarshalJSON()
		if err == nil {
			err = o.add(kind, data, namespace)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", subjectOf(kind.Kind, &item), err)
		}
	}
	return nil
}
