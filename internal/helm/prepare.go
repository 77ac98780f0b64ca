package helm

import (
	"context"
	"fmt"
	"time"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	namespaceRetry = 5 * time.Second
	servedPoll     = 200 * time.Millisecond
	servedTimeout  = time.Minute
)

// prepareNamespace stands in for Helm's option, which also labels a namespace that exists.
func (s *session) prepareNamespace(ctx context.Context, create bool) error {
	namespace := &corev1.Namespace{}
	switch err := s.Cluster.Client.Get(ctx, client.ObjectKey{Name: s.Namespace}, namespace); {
	case apierrors.IsForbidden(err):
		return nil // A kubeconfig may be confined to the namespace.
	case apierrors.IsNotFound(err) && create:
		namespace.Name = s.Namespace
		return client.IgnoreAlreadyExists(s.Cluster.Client.Create(ctx, namespace))
	case apierrors.IsNotFound(err):
		return progress.Waitf(addonsv1.NamespaceUnavailableReason, "waiting for namespace %s, as createNamespace is false", s.Namespace).RetryAfter(namespaceRetry)
	case err != nil:
		return fmt.Errorf("reading namespace %s: %w", s.Namespace, err)
	case !namespace.DeletionTimestamp.IsZero():
		return progress.Waitf(addonsv1.NamespaceUnavailableReason, "namespace %s is being deleted", s.Namespace).RetryAfter(namespaceRetry)
	}
	return nil
}

// applyCRDs stands in for Helm, which overwrites CRDs on an install and ignores them on an upgrade.
func (s *session) applyCRDs(ctx context.Context, files []helmchart.CRD) error {
	if s.Options.CRDs == addonsv1.CRDPolicySkip {
		return nil
	}
	var inCluster []*unstructured.Unstructured
	for _, file := range files {
		objects, err := parseObjects(string(file.File.Data))
		if err != nil {
			return fmt.Errorf("%s: %w", file.Filename, err)
		}
		for _, object := range objects {
			live, err := s.get(ctx, object)
			if err == nil && (live == nil || s.Options.CRDs == addonsv1.CRDPolicyUpdate) {
				if err := s.refuseForeign(live); err != nil {
					return fmt.Errorf("%w; set options.crds to Create to use it as it is", err)
				}
				live, err = s.apply(ctx, object)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", file.Filename, err)
			}
			inCluster = append(inCluster, live)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, servedTimeout)
	defer cancel()
	for _, object := range inCluster {
		if err := s.awaitServed(ctx, object); err != nil {
			return fmt.Errorf("the API server does not serve the kind of %s; see its conditions: %w", nameOf(object), err)
		}
	}
	return nil
}

func (s *session) awaitServed(ctx context.Context, object *unstructured.Unstructured) error {
	if object.GroupVersionKind() != apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		return nil
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, servedPoll, true, func(context.Context) (bool, error) {
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			if _, err := s.mapper.RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, version.Name); meta.IsNoMatchError(err) {
				return false, nil
			} else if err != nil {
				return false, err
			}
		}
		return true, nil
	})
}
