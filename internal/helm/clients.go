package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// sessionClient is Helm's client for one operation, with the context that Helm does not pass.
type sessionClient struct {
	*kube.Client
	ctx     context.Context
	session *session
}

// buildServed builds those objects of a manifest that pass the test, less those of kinds that the cluster no longer
// has, at which Helm would stop for good.
func (c sessionClient) buildServed(manifest []byte, test func(*unstructured.Unstructured) (bool, error)) (kube.ResourceList, error) {
	objects, err := parseObjects(string(manifest))
	if err != nil {
		return nil, err
	}
	var served bytes.Buffer
	for _, object := range objects {
		mapping, err := c.session.mapper.RESTMapping(object.GroupVersionKind().GroupKind())
		if meta.IsNoMatchError(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		object.SetGroupVersionKind(mapping.GroupVersionKind)
		passes, err := test(object)
		if passes {
			err = json.NewEncoder(&served).Encode(object)
		}
		if err != nil {
			return nil, err
		}
	}
	return c.Build(&served, false)
}

// updatingClient serves an install, an upgrade or a rollback.
type updatingClient struct {
	sessionClient
	// former is the manifest that an upgrade starts from, and unserved why Helm could not build it as it is.
	former   string
	unserved error
}

// Build lets an upgrade start from a revision with kinds that have gone.
func (c *updatingClient) Build(manifest io.Reader, validate bool) (kube.ResourceList, error) {
	text, err := io.ReadAll(manifest)
	if err != nil {
		return nil, err
	}
	list, err := c.Client.Build(bytes.NewReader(text), validate)
	if err == nil || string(text) != c.former {
		return list, err
	}
	c.unserved = err
	return c.buildServed(text, func(*unstructured.Unstructured) (bool, error) { return true, nil })
}

// refuseUpgrade makes the checks of an upgrade's revision that Helm has not.
func (c *updatingClient) refuseUpgrade(record *releasev1.Release) error {
	if c.unserved != nil && record.Manifest == c.former {
		return c.unserved
	}
	return c.session.refuseTaking(c.ctx, record)
}

// Update hides from Helm the objects that have left the manifest and have to stay.
func (c *updatingClient) Update(originals, targets kube.ResourceList, options ...kube.ClientUpdateOption) (*kube.Result, error) {
	shown := originals.Intersect(targets)
	for _, dropped := range originals.Difference(targets) {
		object, ok := dropped.Object.(*unstructured.Unstructured)
		if !ok || object.GetName() == "" {
			continue
		}
		live, err := c.session.deletable(c.ctx, object.DeepCopy())
		if err != nil {
			return &kube.Result{}, err
		}
		if live != nil {
			shown.Append(dropped)
		}
	}
	return c.Client.Update(shown, targets, options...)
}

// deletingClient serves an uninstall. It keeps the errors that Helm only logs.
type deletingClient struct {
	sessionClient
	failures error
}

// Build hides from Helm the objects that have to stay. Helm validates only what it is about to create, which is a hook.
func (c *deletingClient) Build(manifest io.Reader, validate bool) (list kube.ResourceList, err error) {
	if validate {
		return c.Client.Build(manifest, true)
	}
	text, err := io.ReadAll(manifest)
	if err == nil {
		list, err = c.buildServed(text, c.goes)
	}
	c.failures = errors.Join(c.failures, err)
	return list, err
}

// goes leaves a hook, which has no owner's annotations, to its own deletion policy.
func (c *deletingClient) goes(object *unstructured.Unstructured) (bool, error) {
	if textOf(object, "annotations").Has(releasev1.HookAnnotation) {
		return !c.session.holdsOthers(object), nil
	}
	live, err := c.session.deletable(c.ctx, object)
	return live != nil, err
}

func (c *deletingClient) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	if len(resources) == 0 {
		return &kube.Result{}, nil
	}
	result, failures := c.Client.Delete(resources, policy)
	c.failures = errors.Join(append(failures, c.failures)...)
	return result, failures
}
