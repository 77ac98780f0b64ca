package connection

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LabelForMove puts MoveLabel on a Secret or a ConfigMap, if it exists. It reads only cached metadata.
func LabelForMove(ctx context.Context, cache client.Reader, writer client.Writer, kind string, key client.ObjectKey) error {
	obj := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
	err := cache.Get(ctx, key, obj)
	if err == nil && !metav1.HasLabel(obj.ObjectMeta, MoveLabel) {
		before := obj.DeepCopy()
		metav1.SetMetaDataLabel(&obj.ObjectMeta, MoveLabel, "")
		err = writer.Patch(ctx, obj, client.MergeFrom(before))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("labelling %s %s for a move: %w", kind, key.Name, err)
	}
	return nil
}
