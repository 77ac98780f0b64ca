package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/omnebula/omnebula/internal/release"
)

// The order in which objects are applied: programs after what they read, and last the webhooks that those answer.
const (
	stageDefinitions = iota
	stageOthers
	stageDeployments
	stageWebhooks
)

// applyAll applies on the server side.
func (c cluster) applyAll(ctx context.Context, objects []unstructured.Unstructured) error {
	for stage := stageDefinitions; stage <= stageWebhooks; stage++ {
		if stage == stageDeployments {
			if err := c.awaitServed(ctx, objects); err != nil {
				return err
			}
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelApplies)
		for _, object := range objects {
			if stageOf(object.GetKind()) == stage {
				group.Go(func() error { return c.apply(ctx, object) })
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func stageOf(kind string) int {
	switch kind {
	case kindCRD, kindNamespace:
		return stageDefinitions
	case kindDeployment:
		return stageDeployments
	case kindMutatingWebhook, kindValidatingWebhook:
		return stageWebhooks
	default:
		return stageOthers
	}
}

func (c cluster) apply(ctx context.Context, object unstructured.Unstructured) error {
	err := retry(ctx, func(ctx context.Context) error {
		sent := object.DeepCopy()
		unstructured.RemoveNestedField(sent.Object, "status")
		if namespaced, err := c.IsObjectNamespaced(sent); err != nil {
			return err
		} else if namespaced {
			sent.SetNamespace(cmp.Or(sent.GetNamespace(), metav1.NamespaceDefault))
		}
		return c.Apply(ctx, client.ApplyConfigurationFromUnstructured(sent), client.ForceOwnership)
	})
	if err != nil {
		return fmt.Errorf("applying %s: %w", describe(&object), err)
	}
	return nil
}

func (c cluster) applyTyped(ctx context.Context, objects ...client.Object) error {
	objects = slices.Clone(objects)
	for i, object := range objects {
		gvk, err := apiutil.GVKForObject(object, scheme)
		if err != nil {
			return err
		}
		objects[i], _ = object.DeepCopyObject().(client.Object)
		objects[i].GetObjectKind().SetGroupVersionKind(gvk)
	}
	manifest, err := release.Manifest(objects)
	if err != nil {
		return err
	}
	parsed, err := utilyaml.ToUnstructured(manifest)
	if err != nil {
		return err
	}
	return c.applyAll(ctx, parsed)
}

func describe(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

// awaitServed waits until discovery lists the kinds of the CRDs among objects. A manager that misses one exits.
func (c cluster) awaitServed(ctx context.Context, objects []unstructured.Unstructured) error {
	var wanted []string
	for _, object := range objects {
		if object.GetKind() == kindCRD {
			wanted = append(wanted, object.GetName())
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	server, err := discovery.NewDiscoveryClientForConfig(c.config)
	if err != nil {
		return err
	}
	return retry(ctx, func(context.Context) error {
		_, lists, err := server.ServerGroupsAndResources()
		for _, list := range lists {
			group, _, _ := strings.Cut(list.GroupVersion, "/")
			for _, resource := range list.APIResources {
				wanted = slices.DeleteFunc(wanted, func(name string) bool { return name == resource.Name+"."+group })
			}
		}
		if len(wanted) > 0 {
			return errors.Join(fmt.Errorf("the API server does not serve %s yet", wanted[0]), err)
		}
		return nil
	})
}
