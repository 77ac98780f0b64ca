package connection

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const rememberedObjects = 512

// Reader reads Secrets or ConfigMaps as if from a cache, while the manager caches only their metadata: it
// asks the API server when the cached resourceVersion is new to it.
type Reader[T client.Object] struct {
	cache, live client.Reader
	kind        string
	empty       T
	read        *lru.Cache
}

// SecretReader reads Secrets.
type SecretReader = Reader[*corev1.Secret]

// ConfigMapReader reads ConfigMaps.
type ConfigMapReader = Reader[*corev1.ConfigMap]

// NewSecretReader returns a reader for the manager's cluster.
func NewSecretReader(mgr ctrl.Manager) *SecretReader {
	return newReader(mgr, "Secret", &corev1.Secret{})
}

// NewConfigMapReader returns a reader for the manager's cluster.
func NewConfigMapReader(mgr ctrl.Manager) *ConfigMapReader {
	return newReader(mgr, "ConfigMap", &corev1.ConfigMap{})
}

func newReader[T client.Object](mgr ctrl.Manager, kind string, empty T) *Reader[T] {
	return &Reader[T]{cache: mgr.GetCache(), live: mgr.GetAPIReader(), kind: kind, empty: empty, read: lru.New(rememberedObjects)}
}

// Get returns a copy of the object, or an error that apierrors.IsNotFound recognises.
func (r *Reader[T]) Get(ctx context.Context, key client.ObjectKey) (T, error) {
	var none T
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(r.kind))
	if err := r.cache.Get(ctx, key, metadata); err != nil {
		return none, err
	}
	remembered, _ := r.read.Get(key)
	if obj, ok := remembered.(T); ok && obj.GetResourceVersion() == metadata.ResourceVersion {
		return obj.DeepCopyObject().(T), nil
	}
	obj := r.empty.DeepCopyObject().(T)
	if err := r.live.Get(ctx, key, obj); err != nil {
		return none, err
	}
	r.read.Add(key, obj.DeepCopyObject())
	return obj, nil
}
