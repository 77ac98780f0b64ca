package localcluster

import (
	"context"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"
)

const establishTimeout = 2 * time.Minute

// waitUntilServed waits until discovery lists the kinds of the CRDs among objects. That comes a moment after they are
// established, and a controller started within that moment waits ten seconds before it looks again.
func (s *APIServer) waitUntilServed(ctx context.Context, objects []*unstructured.Unstructured) error {
	kinds, err := servedKinds(objects)
	if err != nil || len(kinds) == 0 {
		return err
	}
	fresh, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return err
	}
	return retry(ctx, establishTimeout, always, func(context.Context) error {
		groups, err := restmapper.GetAPIGroupResources(fresh)
		if err != nil {
			return err
		}
		mapper := restmapper.NewDiscoveryRESTMapper(groups)
		for _, kind := range kinds {
			if _, err := mapper.RESTMapping(kind.GroupKind(), kind.Version); err != nil {
				return fmt.Errorf("waiting for a CRD to be established: %w", err)
			}
		}
		return nil
	})
}

func servedKinds(objects []*unstructured.Unstructured) ([]schema.GroupVersionKind, error) {
	var kinds []schema.GroupVersionKind
	for _, object := range objects {
		if object.GetKind() != kindCRD {
			continue
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
			return nil, fmt.Errorf("reading %s: %w", describe(object), err)
		}
		for _, version := range crd.Spec.Versions {
			if version.Served {
				kinds = append(kinds, schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind})
			}
		}
	}
	return kinds, nil
}

func always(error) bool { return true }
