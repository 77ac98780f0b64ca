package omni

import (
	"context"

	"github.com/cosi-project/runtime/pkg/controller/generic"
	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

type resourceKey struct {
	namespace resource.Namespace
	kind      resource.Type
	id        resource.ID
}

func keyOf(ptr resource.Pointer) resourceKey {
	return resourceKey{namespace: ptr.Namespace(), kind: ptr.Type(), id: ptr.ID()}
}

// find returns a resource of the in-memory store, where a read can fail only by absence.
func find[T generic.ResourceWithRD](ctx context.Context, store state.State, id resource.ID) (T, bool) {
	res, err := safe.StateGetByID[T](ctx, store, id)
	return res, err == nil
}

// list returns resources of the in-memory store, sorted by ID.
func list[T generic.ResourceWithRD](ctx context.Context, store state.State, opts ...state.ListOption) []T {
	found, err := safe.StateListAll[T](ctx, store, opts...)
	if err != nil {
		panic("listing in-memory state: " + err.Error())
	}
	items := make([]T, 0, found.Len())
	for item := range found.All() {
		items = append(items, item)
	}
	return items
}

func withLabel(key, value string) state.ListOption {
	return state.WithLabelQuery(resource.LabelEqual(key, value))
}

func label(res resource.Resource, key string) string {
	value, _ := res.Metadata().Labels().Get(key)
	return value
}

func hasLabel(res resource.Resource, key string) bool {
	_, ok := res.Metadata().Labels().Get(key)
	return ok
}

func hasAnnotation(res resource.Resource, key string) bool {
	_, ok := res.Metadata().Annotations().Get(key)
	return ok
}

// flag sets a label without a value if the condition holds.
func flag(res resource.Resource, key string, condition bool) {
	if condition {
		res.Metadata().Labels().Set(key, "")
	}
}

func tearingDown(res resource.Resource) bool {
	return res.Metadata().Phase() == resource.PhaseTearingDown
}

func isControlPlane(res resource.Resource) bool {
	return hasLabel(res, omnires.LabelControlPlaneRole)
}
