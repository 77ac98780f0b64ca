package schema_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type object = unstructured.Unstructured

const strict = client.FieldValidation("Strict")

var objectsMade atomic.Int32

// newName returns a name that is no part of another.
func newName() string { return fmt.Sprintf("object%05d", objectsMade.Add(1)) }

// objectOf names a document, unless it has a name.
func objectOf(k kind, namespace string, doc document) *object {
	obj := &object{Object: runtime.DeepCopyJSON(doc)}
	obj.SetGroupVersionKind(k.GroupVersionKind)
	obj.SetNamespace(namespace)
	if obj.GetName() == "" {
		obj.SetName(newName())
	}
	return obj
}

// refusal returns what the API server has against a request. Any other error ends the test.
func refusal(t *testing.T, err error) error {
	t.Helper()
	if !apierrors.IsInvalid(err) {
		must(t, err)
	}
	return err
}

func tryCreate(t *testing.T, obj *object) error {
	t.Helper()
	return refusal(t, env.Client.Create(t.Context(), obj, strict, client.DryRunAll))
}

// edit sends the difference between two documents, and leaves the server's answer in obj.
func edit(t *testing.T, obj *object, from, to document, options ...client.PatchOption) error {
	t.Helper()
	patch, err := jsonpatch.CreateMergePatch([]byte(text(from)), []byte(text(to)))
	must(t, err)
	return refusal(t, env.Client.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, patch), append(options, strict)...))
}

func setStatus(t *testing.T, obj client.Object, status document) {
	t.Helper()
	if status != nil {
		must(t, env.Client.Status().Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(text(document{"status": status})))))
	}
}
