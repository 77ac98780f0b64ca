package helm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// What Helm adds to each object of a release.
const (
	managedByLabel             = "app.kubernetes.io/managed-by"
	releaseNameAnnotation      = "meta.helm.sh/release-name"
	releaseNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// parseObjects reads a manifest. It leaves out objects without a name, which cannot be found again.
func parseObjects(manifest string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	add := func(item runtime.Object) error {
		if object, ok := item.(*unstructured.Unstructured); ok && object.GetName() != "" {
			objects = append(objects, object)
		}
		return nil
	}
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		object := &unstructured.Unstructured{}
		if err == nil {
			err = yaml.Unmarshal(document, &object.Object)
		}
		switch {
		case err != nil:
		case object.IsList():
			err = object.EachListItem(add)
		default:
			err = add(object)
		}
		if err != nil {
			return nil, err
		}
	}
}

func nameOf(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + path.Join(object.GetNamespace(), object.GetName())
}

// place gives an object the namespace in which Helm puts it.
func (s *session) place(object *unstructured.Unstructured) error {
	namespaced, err := s.Cluster.Client.IsObjectNamespaced(object)
	switch {
	case err != nil:
		return err
	case !namespaced:
		object.SetNamespace("")
	case object.GetNamespace() == "":
		object.SetNamespace(s.Namespace)
	}
	return nil
}

// get places an object, and returns the cluster's version of it, or nil if there is none.
func (s *session) get(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	err := s.place(object)
	if err == nil {
		err = s.Cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), live)
	}
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", nameOf(object), err)
	}
	return live, nil
}

// apply applies an object as Helm does, and returns the result.
func (s *session) apply(ctx context.Context, object *unstructured.Unstructured, options ...client.ApplyOption) (*unstructured.Unstructured, error) {
	result := object.DeepCopy()
	options = append(options, client.FieldOwner(fieldManager), client.ForceOwnership)
	if err := s.Cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(result), options...); err != nil {
		return nil, fmt.Errorf("applying %s: %w", nameOf(object), err)
	}
	return result, nil
}

// owns reports whether Helm's annotations give an object to this release.
func (r *Release) owns(live *unstructured.Unstructured) bool {
	annotations := live.GetAnnotations()
	return annotations[releaseNameAnnotation] == r.Name && annotations[releaseNamespaceAnnotation] == r.Namespace
}
