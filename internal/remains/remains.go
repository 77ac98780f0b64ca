// Package remains finds the objects of a management cluster that stand for something outside it. Some of them,
// such as an imported image, outlive their Cluster for a while.
package remains

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/addonuse"
)

// Object is a Cluster, or an object that a controller must see to before that cluster is gone.
type Object struct {
	Kind, Namespace, Name string
	// Cluster is the cluster's name. An object of several clusters is listed once for each.
	Cluster string
}

// Finder knows the kinds of Cluster API and its providers in one management cluster.
type Finder struct {
	client metadata.Interface
	kinds  []kind
}

type kind struct {
	name     string
	resource schema.GroupVersionResource
}

// NewFinder reads the CRDs, since discovery on a server that has just started leaves out kinds that it has.
func NewFinder(ctx context.Context, config *rest.Config) (*Finder, error) {
	definitions, err := apiextensions.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := definitions.CustomResourceDefinitions().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing CRDs: %w", err)
	}
	f := &Finder{}
	for _, crd := range list.Items {
		// The stored version needs no conversion webhook.
		stored := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage && v.Served })
		if stored >= 0 && crd.Spec.Scope == apiextensionsv1.NamespaceScoped && strings.HasSuffix("."+crd.Spec.Group, "."+clusterv1.GroupVersion.Group) {
			resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Spec.Versions[stored].Name, Resource: crd.Spec.Names.Plural}
			f.kinds = append(f.kinds, kind{crd.Spec.Names.Kind, resource})
		}
	}
	f.client, err = metadata.NewForConfig(config)
	return f, err
}

// In lists the objects of a namespace, or of all if that is empty.
func (f *Finder) In(ctx context.Context, namespace string) ([]Object, error) {
	var found []Object
	for _, k := range f.kinds {
		list, err := f.client.Resource(k.resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", k.resource.GroupResource(), err)
		}
		for _, item := range list.Items {
			for _, cluster := range clustersOf(schema.GroupKind{Group: k.resource.Group, Kind: k.name}, item.ObjectMeta) {
				found = append(found, Object{Kind: k.name, Namespace: item.Namespace, Name: item.Name, Cluster: cluster})
			}
		}
	}
	return found, nil
}

var clusterKind = clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind).GroupKind()

// clustersOf names the clusters that are not gone while the object exists.
func clustersOf(kind schema.GroupKind, object metav1.ObjectMeta) []string {
	if kind == clusterKind {
		return []string{object.Name}
	}
	// What an add-on made has gone with the cluster. The object itself may stay, for the next cluster of that name.
	if len(object.Finalizers) == 0 || addonuse.IsKind(kind) {
		return nil
	}
	var names []string
	for _, owner := range object.OwnerReferences {
		if schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == clusterKind {
			names = append(names, owner.Name)
		}
	}
	// A label alone deletes nothing: a connection may have one, and stays.
	label := object.Labels[clusterv1.ClusterNameLabel]
	if len(names) == 0 && label != "" && (len(object.OwnerReferences) > 0 || object.DeletionTimestamp != nil) {
		return []string{label}
	}
	return names
}
