package serviceinstance

import (
	"context"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/serviceplan"
	"github.com/omnebula/omnebula/internal/workload"
)

const fieldOwner = client.FieldOwner("omnebula-serviceinstance")

// applyAll applies the objects in order, or none if one's kind is unfit. It returns the last as the cluster has it.
func applyAll(ctx context.Context, p *pass, remote *workload.Cluster, objects []*unstructured.Unstructured) (last *unstructured.Unstructured, _ error) {
	for _, obj := range objects {
		if err := checkKind(remote, obj); err != nil {
			return nil, err
		}
	}
	for _, obj := range objects {
		last = obj.DeepCopy()
		if err := apply(ctx, p, remote, last); err != nil {
			return nil, err
		}
	}
	return last, nil
}

func checkKind(remote *workload.Cluster, obj *unstructured.Unstructured) error {
	switch namespaced, err := remote.Client.IsObjectNamespaced(obj); {
	case meta.IsNoMatchError(err):
		return kindNotServed(remote, obj)
	case err != nil:
		return callFailed("looking up kind "+obj.GetKind(), err)
	case !namespaced:
		return progress.Waitf(addonsv1.ObjectRefusedReason,
			"%s %s would be outside the instance's namespace; the plan's author must move it to helmChartDependencies", obj.GetKind(), obj.GetName())
	}
	return nil
}

func kindNotServed(remote *workload.Cluster, obj *unstructured.Unstructured) error {
	return progress.Waitf(addonsv1.KindNotServedReason, "Cluster %s has no kind %s in %s; one of the plan's helmChartDependencies should install it",
		remote.Name, obj.GetKind(), obj.GetAPIVersion())
}

// apply takes back the fields that the plan sets, which repairs drift, and leaves the cluster's answer in obj.
func apply(ctx context.Context, p *pass, remote *workload.Cluster, obj *unstructured.Unstructured) error {
	obj.SetNamespace(p.id)
	p.stamp(obj)
	kind, name := obj.GetKind(), obj.GetName()
	switch existing, err := header(ctx, remote, obj.GroupVersionKind(), client.ObjectKeyFromObject(obj)); {
	case err != nil:
		return err
	case existing == nil:
	case !p.owns(existing):
		return notOwned(kind, name)
	case !existing.DeletionTimestamp.IsZero():
		return progress.Waitf(addonsv1.ReconcilingReason, "%s %s is being deleted by someone else, and will be made again", kind, name)
	default:
		obj.SetUID(existing.UID)
	}
	switch err := remote.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), fieldOwner, client.ForceOwnership); {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return kindNotServed(remote, obj)
	// A field that the schema lacks is reported as an internal error, as is a webhook that does not answer.
	case refused(err) || apierrors.IsInternalError(err):
		return progress.Waitf(addonsv1.ObjectRefusedReason, "Cluster %s refuses %s %s: %v", remote.Name, kind, name, err)
	default:
		return callFailed("applying "+kind+" "+name, err)
	}
}

// header returns an object's metadata, or nil if the cluster does not have it.
func header(ctx context.Context, remote *workload.Cluster, kind schema.GroupVersionKind, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	obj := &metav1.PartialObjectMetadata{}
	obj.SetGroupVersionKind(kind)
	switch err := remote.Client.Get(ctx, key, obj); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, callFailed("reading "+kind.Kind+" "+key.Name, err)
	}
	return obj, nil
}

// readiness returns the verdict on a resource. A CRD can be large, so it is read only to explain a wait.
func readiness(ctx context.Context, remote *workload.Cluster, service *serviceplan.Service, resource *unstructured.Unstructured) error {
	if service.Readiness(resource, nil).State == serviceplan.Ready {
		return nil
	}
	props, err := schemaOf(ctx, remote, resource.GroupVersionKind())
	if err != nil {
		return callFailed("reading the CRD of "+resource.GetKind(), err)
	}
	verdict := service.Readiness(resource, props)
	return &progress.Wait{Reason: string(verdict.State), Message: verdict.Message}
}

// schemaOf returns nil for a kind that is not a custom resource.
func schemaOf(ctx context.Context, remote *workload.Cluster, kind schema.GroupVersionKind) (*apiextensionsv1.JSONSchemaProps, error) {
	mapping, err := remote.Mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := remote.Client.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	for _, version := range crd.Spec.Versions {
		if version.Name == kind.Version && version.Schema != nil {
			return version.Schema.OpenAPIV3Schema, nil
		}
	}
	return nil, nil
}
