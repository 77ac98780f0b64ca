package serviceinstance

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/workload"
)

// prune removes what earlier versions or values made. It runs only when what replaces that is ready.
func (r *reconciler) prune(ctx context.Context, p *pass, remote *workload.Cluster, wanted []servicerecord.Part) error {
	stale := servicerecord.Without(p.record.Parts, wanted)
	if len(stale) == 0 {
		return nil
	}
	if err := r.removeParts(ctx, p, remote, stale); err != nil {
		return err
	}
	if err := r.note(ctx, p, func(record *servicerecord.Record) { record.Parts = wanted }); err != nil {
		return err
	}
	r.events.Eventf(p.instance, nil, corev1.EventTypeNormal, "Pruned", "Delete", "Removed %s", listParts(stale))
	return nil
}

// mayDrop refuses an order that would have data pruned, unless the tenant has allowed that for its version.
// A renamed database comes up empty and ready, so readiness is no guard.
func mayDrop(record *servicerecord.Record, wanted []servicerecord.Part, version, allowed string) error {
	alreadyAccepted := version == record.Plan.Version && len(servicerecord.Without(wanted, record.Parts)) == 0
	if alreadyAccepted || record.Namespace == "" || allowed == version {
		return nil
	}
	lost := slices.DeleteFunc(servicerecord.Without(record.Parts, wanted), func(part servicerecord.Part) bool { return !mayHoldData(part) })
	if len(lost) == 0 {
		return nil
	}
	return progress.Waitf(addonsv1.WouldRemoveDataReason, "version %s would delete %s, with any data there; to go ahead, annotate the instance with %s=%s",
		version, listParts(lost), addonsv1.AllowRemovalAnnotation, version)
}

func mayHoldData(part servicerecord.Part) bool {
	return part.Release || !scheme.Scheme.IsGroupRegistered(part.Group) || part.Kind == "PersistentVolumeClaim" || part.Kind == "StatefulSet"
}

func listParts(parts []servicerecord.Part) string {
	var names []string
	for _, part := range parts {
		names = append(names, cmp.Or(part.Kind, addonsv1.ClusterHelmReleaseKind)+" "+part.Name)
	}
	return progress.List(names)
}

// removeParts takes parts away, last first, and returns nil once they have gone. It waits for each release and
// custom resource, whose operator may need what comes before. It does not wait for built-in kinds, which may need
// the opposite: a claim stays until the Pods of an earlier Deployment have gone.
func (r *reconciler) removeParts(ctx context.Context, p *pass, remote *workload.Cluster, parts []servicerecord.Part) error {
	for _, part := range slices.Backward(parts) {
		var err error
		if part.Release {
			err = r.removeRelease(ctx, p, part.Name, addonsv1.DeletionPolicyDelete)
		} else {
			err = removeObject(ctx, p, remote, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func removeObject(ctx context.Context, p *pass, remote *workload.Cluster, part servicerecord.Part) error {
	mapping, err := remote.Mapper.RESTMapping(schema.GroupKind{Group: part.Group, Kind: part.Kind})
	switch {
	case meta.IsNoMatchError(err):
		return nil
	case err != nil:
		return callFailed("looking up kind "+part.Kind, err)
	case mapping.Scope.Name() != meta.RESTScopeNameNamespace:
		return nil
	}
	remaining, err := removeMarked(ctx, p, remote, mapping.GroupVersionKind, client.ObjectKey{Namespace: p.id, Name: part.Name})
	if err != nil || remaining == nil || remote.Client.Scheme().IsGroupRegistered(part.Group) {
		return err
	}
	return progress.Waitf(addonsv1.RemovingReason, "waiting for %s %s to be deleted (finalizers: %s)", part.Kind, part.Name, progress.List(remaining.Finalizers))
}

// removeMarked deletes an object if it has the instance's mark, and returns it if it is still there.
func removeMarked(ctx context.Context, p *pass, remote *workload.Cluster, kind schema.GroupVersionKind, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	obj, err := header(ctx, remote, kind, key)
	if err != nil || obj == nil || !p.owns(obj) {
		return nil, err
	}
	if !obj.DeletionTimestamp.IsZero() {
		return obj, nil
	}
	obj.SetGroupVersionKind(kind)
	err = remote.Client.Delete(ctx, obj, client.Preconditions{UID: &obj.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if client.IgnoreNotFound(err) != nil {
		return nil, callFailed("deleting "+kind.Kind+" "+key.Name, err)
	}
	return header(ctx, remote, kind, key)
}
