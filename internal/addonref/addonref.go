// Package addonref follows the Secrets and ConfigMaps that add-on objects name.
package addonref

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/omnebula/omnebula/internal/connection"
)

// The kinds of a Source.
const (
	SecretKind    = "Secret"
	ConfigMapKind = "ConfigMap"
)

const bySource = "addonref.source"

// Source is a Secret or a ConfigMap in the namespace of the object that names it.
type Source struct{ Kind, Name string }

func (s Source) String() string { return s.Kind + " " + s.Name }

// Secret returns the Source of that kind. One without a name is ignored by this package.
func Secret(name string) Source { return Source{Kind: SecretKind, Name: name} }

// Watch has a controller reconcile each object of obj's kind when one of its sources changes. It caches only their metadata.
func Watch[O client.Object](ctx context.Context, mgr ctrl.Manager, b *builder.Builder, obj O, newList func() client.ObjectList, sourcesOf func(O) []Source) error {
	users := func(kind string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, source client.Object) []ctrl.Request {
			key := Source{Kind: kind, Name: source.GetName()}.String()
			return connection.Requests(ctx, mgr.GetCache(), newList(), client.InNamespace(source.GetNamespace()), client.MatchingFields{bySource: key})
		})
	}
	b.WatchesMetadata(&corev1.Secret{}, users(SecretKind)).WatchesMetadata(&corev1.ConfigMap{}, users(ConfigMapKind))
	return mgr.GetFieldIndexer().IndexField(ctx, obj, bySource, func(obj client.Object) (keys []string) {
		for _, source := range sourcesOf(obj.(O)) {
			keys = append(keys, source.String())
		}
		return keys
	})
}

// LabelForMove makes those of the sources that exist follow a move.
func LabelForMove(ctx context.Context, cache client.Reader, writer client.Writer, namespace string, sources []Source) error {
	var failures error
	for _, source := range sources {
		if source.Name != "" {
			failures = errors.Join(failures, connection.LabelForMove(ctx, cache, writer, source.Kind, client.ObjectKey{Namespace: namespace, Name: source.Name}))
		}
	}
	return failures
}
