package manager

import (
	"context"
	"errors"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// ClientOptions reads Secrets and ConfigMaps from the API server, so that a manager holds none that it does not use.
func ClientOptions() client.Options {
	return client.Options{Cache: &client.CacheOptions{
		DisableFor:   []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}},
		Unstructured: true,
	}}
}

func cacheOptions(o *options) cache.Options {
	opts := cache.Options{SyncPeriod: &o.syncPeriod, DefaultTransform: TrimMetadata}
	if o.namespace != "" {
		opts.DefaultNamespaces = map[string]cache.Config{o.namespace: {}}
	}
	return opts
}

// TrimMetadata drops the managed fields, which no controller reads and which an update without them keeps. Of Secrets
// only the metadata is watched, but what kubectl last applied is a copy of the data, which must stay out of the cache.
func TrimMetadata(obj any) (any, error) {
	// Setting them where there are none would race with readers of an object that is transformed again.
	if object, ok := obj.(metav1.Object); ok && object.GetManagedFields() != nil {
		object.SetManagedFields(nil)
	}
	if partial, ok := obj.(*metav1.PartialObjectMetadata); ok {
		delete(partial.Annotations, corev1.LastAppliedConfigAnnotation)
	}
	return obj, nil
}

// cacheSynced fails while a watch has not delivered its first list, as when a CRD or an RBAC rule is missing.
func cacheSynced(c cache.Cache) healthz.Checker {
	return func(req *http.Request) error {
		ctx, cancel := context.WithTimeout(req.Context(), 500*time.Millisecond)
		defer cancel()
		if !c.WaitForCacheSync(ctx) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
}
