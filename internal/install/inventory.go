package install

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// installed is a provider that a cluster has. One that clusterctl installed has no spec but its version.
type installed struct {
	Provider
	// object is nil unless the operator looks after it.
	object providerObject
	// listed means that clusterctl's inventory has it.
	listed bool
}

// inventory is what both the operator and clusterctl know of.
type inventory []installed

func (c cluster) inventory(ctx context.Context) (inventory, error) {
	var all inventory
	for _, kind := range providerTypes {
		objects, err := c.providerObjects(ctx, kind)
		if meta.IsNoMatchError(err) && kind == clusterctlv1.CoreProviderType {
			break
		} else if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("listing the operator's providers: %w", err)
		}
		for _, object := range objects {
			all = append(all, installed{Provider: providerOf(kind, object), object: object})
		}
	}
	var entries clusterctlv1.ProviderList
	if err := c.List(ctx, &entries); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing clusterctl's providers: %w", err)
	}
	for _, entry := range entries.Items {
		provider := Provider{Type: entry.GetProviderType(), Namespace: entry.Namespace, Name: entry.ProviderName}
		provider.Spec.Version = entry.Version
		if known := all.find(provider); known != nil {
			known.listed = true
		} else {
			all = append(all, installed{Provider: provider, listed: true})
		}
	}
	return all, nil
}

func (c cluster) providerObjects(ctx context.Context, kind clusterctlv1.ProviderType) ([]providerObject, error) {
	empty, _ := scheme.New(operatorv1.GroupVersion.WithKind(string(kind) + "List"))
	list, ok := empty.(interface {
		client.ObjectList
		operatorv1.GenericProviderList
	})
	if !ok {
		return nil, fmt.Errorf("the operator has no kind %s", kind)
	}
	if err := c.List(ctx, list); err != nil {
		return nil, err
	}
	return list.GetItems(), nil
}

// find goes by type and name: a cluster has a provider once, in whichever namespace.
func (all inventory) find(provider Provider) *installed {
	if i := slices.IndexFunc(all, func(known installed) bool { return known.Label() == provider.Label() }); i >= 0 {
		return &all[i]
	}
	return nil
}

// core returns nil if the cluster has none.
func (all inventory) core() *installed {
	if i := slices.IndexFunc(all, func(known installed) bool { return known.Type == clusterctlv1.CoreProviderType }); i >= 0 {
		return &all[i]
	}
	return nil
}

// unfinished reports whether an earlier Apply made the provider and did not see it work, as it lists it only then.
func (i installed) unfinished() bool {
	if i.listed || i.object == nil {
		return false
	}
	for _, entry := range i.object.GetManagedFields() {
		if entry.Manager == fieldOwner && entry.Operation == metav1.ManagedFieldsOperationApply {
			return true
		}
	}
	return false
}
