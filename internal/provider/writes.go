package provider

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// cachePatience bounds how long a pass is put off, since versions go back when etcd is restored.
const cachePatience = 2 * time.Second

// OwnWrites is a client that remembers the versions which its latest patches made.
//
// Each patch of a pass brings on another pass, often before the cache has the last of them. That one would repeat
// writes for the API server to refuse. Skipping it only saves work: no safeguard may rest on this.
type OwnWrites struct {
	client.Client
	// versions holds a resource version by UID.
	versions *cache.Expiring
}

// TrackWrites wraps a controller's client.
func TrackWrites(c client.Client) *OwnWrites {
	return &OwnWrites{Client: c, versions: cache.NewExpiring()}
}

// AwaitCache is the result of a pass that is Behind. The newer object usually ends the wait.
var AwaitCache = reconcile.Result{RequeueAfter: cachePatience}

// Behind reports whether an object is older than a patch that was just made to it.
func (w *OwnWrites) Behind(obj client.Object) bool {
	stored, _ := w.versions.Get(obj.GetUID())
	written, _ := stored.(string)
	order, err := resourceversion.CompareResourceVersion(obj.GetResourceVersion(), written)
	return err == nil && order < 0
}

func (w *OwnWrites) note(obj client.Object, err error) error {
	if err == nil {
		w.versions.Set(obj.GetUID(), obj.GetResourceVersion(), cachePatience)
	}
	return err
}

// Patch implements client.Client.
func (w *OwnWrites) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return w.note(obj, w.Client.Patch(ctx, obj, patch, options...))
}

// Status implements client.Client.
func (w *OwnWrites) Status() client.SubResourceWriter { return statusWrites{w.Client.Status(), w} }

type statusWrites struct {
	client.SubResourceWriter
	all *OwnWrites
}

func (w statusWrites) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return w.all.note(obj, w.SubResourceWriter.Patch(ctx, obj, patch, options...))
}
