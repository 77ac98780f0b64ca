package helm

import (
	"context"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Helm asks whose an object is only when it enters a release. Later it overwrites and deletes by name.

// deletable returns the cluster's version of an object of the release, or nil if there is none or it has to stay.
func (s *session) deletable(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if s.holdsOthers(object) || kept(object) {
		return nil, nil
	}
	live, err := s.get(ctx, object)
	if live == nil || !s.owns(live) || kept(live) {
		return nil, err
	}
	return live, nil
}

// holdsOthers picks a CRD and the release's namespace, which would take along objects that the release never made.
func (r *Release) holdsOthers(object *unstructured.Unstructured) bool {
	switch object.GroupVersionKind().GroupKind() {
	case apiextensionsv1.Kind("CustomResourceDefinition"):
		return true
	case corev1.SchemeGroupVersion.WithKind("Namespace").GroupKind():
		return object.GetName() == r.Namespace
	}
	return false
}

func kept(object *unstructured.Unstructured) bool {
	return strings.EqualFold(strings.TrimSpace(textOf(object, "annotations")[kube.ResourcePolicyAnno]), kube.KeepPolicy)
}

// refuseForeign fails for an object of another release. One of none has only lost its annotations, which is drift.
func (r *Release) refuseForeign(live *unstructured.Unstructured) error {
	if live == nil || r.owns(live) {
		return nil
	}
	if annotations := live.GetAnnotations(); annotations[releaseNameAnnotation] != "" {
		return fmt.Errorf("%s now belongs to release %s/%s", nameOf(live), annotations[releaseNamespaceAnnotation], annotations[releaseNameAnnotation])
	}
	return nil
}

// refuseTaking fails if applying a revision would overwrite an object of another release.
func (s *session) refuseTaking(ctx context.Context, record *releasev1.Release) error {
	objects, err := parseObjects(record.Manifest)
	if err != nil {
		return err
	}
	for _, object := range objects {
		live, err := s.get(ctx, object)
		if err == nil {
			err = s.refuseForeign(live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
