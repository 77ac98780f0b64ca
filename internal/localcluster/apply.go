package localcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	fieldOwner      = "omnebula"
	parallelApplies = 16
	webhookTimeout  = time.Minute

	kindCRD               = "CustomResourceDefinition"
	kindMutatingWebhook   = "MutatingWebhookConfiguration"
	kindValidatingWebhook = "ValidatingWebhookConfiguration"
)

// Apply applies multi-document YAML on the server side, taking over conflicting fields. Namespaces and CRDs go
// first, and are served before the rest follows; objects without a namespace go into "default".
// Malformed YAML applies nothing.
func (s *APIServer) Apply(ctx context.Context, manifest []byte) error {
	objects, err := ParseManifest(manifest)
	if err != nil {
		return err
	}
	return s.ApplyObjects(ctx, objects...)
}

// ApplyObjects is Apply for parsed objects, which it leaves unchanged.
func (s *APIServer) ApplyObjects(ctx context.Context, objects ...*unstructured.Unstructured) error {
	var definitions, others []*unstructured.Unstructured
	for _, object := range objects {
		object = object.DeepCopy()
		if err := s.injectAhead(object, objects); err != nil {
			return fmt.Errorf("%s: %w", describe(object), err)
		}
		if kind := object.GetKind(); kind == kindCRD || kind == "Namespace" {
			definitions = append(definitions, object)
		} else {
			others = append(others, object)
		}
	}
	if err := s.applyDefinitions(ctx, definitions); err != nil {
		return err
	}
	slices.SortStableFunc(others, func(a, b *unstructured.Unstructured) int { return cmp.Compare(applyOrder(a), applyOrder(b)) })
	for _, object := range others {
		if err := s.applyObject(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// applyOrder starts programs after what they read, and registers webhooks after the programs that answer them.
func applyOrder(object *unstructured.Unstructured) int {
	switch object.GetKind() {
	case "Deployment":
		return 1
	case kindMutatingWebhook, kindValidatingWebhook:
		return 2
	default:
		return 0
	}
}

func (s *APIServer) applyDefinitions(ctx context.Context, definitions []*unstructured.Unstructured) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelApplies)
	for _, object := range definitions {
		group.Go(func() error { return s.applyObject(groupCtx, object) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.waitUntilServed(ctx, definitions)
}

// applyObject waits out a webhook that is registered but not yet listening.
func (s *APIServer) applyObject(ctx context.Context, object *unstructured.Unstructured) error {
	err := retry(ctx, webhookTimeout, isWebhookDown, func(ctx context.Context) error {
		namespaced, err := s.client.IsObjectNamespaced(object)
		if err != nil {
			return err
		}
		if namespaced && object.GetNamespace() == "" {
			object.SetNamespace(metav1.NamespaceDefault)
		}
		return s.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(fieldOwner), client.ForceOwnership)
	})
	if err != nil {
		return fmt.Errorf("applying %s: %w", describe(object), err)
	}
	return nil
}

func isWebhookDown(err error) bool {
	return apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed calling webhook")
}

// retry repeats attempt while its error is transient. When time runs out, the error names the last cause.
func retry(ctx context.Context, timeout time.Duration, transient func(error) bool, attempt func(context.Context) error) error {
	var cause error
	err := wait.PollUntilContextTimeout(ctx, 2*pollInterval, timeout, true, func(limited context.Context) (bool, error) {
		err := attempt(limited)
		if err == nil || limited.Err() != nil || !transient(err) {
			return err == nil, err
		}
		cause = err
		return false, nil
	})
	if wait.Interrupted(err) {
		return errors.Join(cause, err)
	}
	return err
}

func describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}
