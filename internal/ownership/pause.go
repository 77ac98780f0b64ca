package ownership

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/paused"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// deleteForMoveAnnotation is clusterctl's; its package is too heavy to import for one constant.
const deleteForMoveAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"

// MovedAway reports whether clusterctl has copied the object to another management cluster and is
// deleting this one. What it made belongs to the copy.
func MovedAway(obj metav1.Object) bool {
	_, found := obj.GetAnnotations()[deleteForMoveAnnotation]
	return found
}

// HandsOff reports whether the reconcile must end here, before deletion is even considered, and keeps
// the Paused condition. The cluster may be nil. A new observedGeneration in it is left for the caller to save.
func HandsOff(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, obj paused.ConditionSetter) (bool, error) {
	if MovedAway(obj) || (cluster != nil && MovedAway(cluster)) {
		return true, nil
	}
	isPaused, _, err := paused.EnsurePausedCondition(ctx, c, cluster, obj)
	return isPaused || err != nil, err
}

// HandsOffAtFirst is HandsOff for an object's first pass, and spares it a write: the caller saves ReportNotPaused with
// its status. That pass must change no back end, since a move does not wait for an object that lacks the condition.
func HandsOffAtFirst(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, obj paused.ConditionSetter) (bool, error) {
	held := annotations.HasPaused(obj) || MovedAway(obj) || (cluster != nil && (annotations.IsPaused(cluster, obj) || MovedAway(cluster)))
	if held || conditions.Has(obj, clusterv1.PausedCondition) {
		return HandsOff(ctx, c, cluster, obj)
	}
	return false, nil
}

// ReportNotPaused sets the Paused condition for the object's present generation, and stores nothing.
func ReportNotPaused(obj conditions.Setter) {
	conditions.Set(obj, metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.NotPausedReason})
}

// ClusterOf returns the Cluster that the object's cluster-name label or owner reference names, or nil
// if there is none.
func ClusterOf(ctx context.Context, c client.Reader, obj metav1.Object) (*clusterv1.Cluster, error) {
	name := ClusterName(obj)
	if name == "" {
		return nil, nil
	}
	cluster := &clusterv1.Cluster{}
	err := c.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}, cluster)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading Cluster %s: %w", name, err)
	}
	return cluster, nil
}

// ClusterName returns the name of the Cluster that the object belongs to, or "".
func ClusterName(obj metav1.Object) string {
	if name := OwnerName(obj, clusterv1.ClusterKind); name != "" {
		return name
	}
	return obj.GetLabels()[clusterv1.ClusterNameLabel]
}

// ClusterNameOfAnyKind is ClusterName for a watch that also sees core's kinds, whose spec names the Cluster.
func ClusterNameOfAnyKind(obj metav1.Object) string {
	switch obj := obj.(type) {
	case *clusterv1.Cluster:
		return obj.Name
	case *clusterv1.Machine:
		return obj.Spec.ClusterName
	case *clusterv1.MachineDeployment:
		return obj.Spec.ClusterName
	case *clusterv1.MachineSet:
		return obj.Spec.ClusterName
	}
	return ClusterName(obj)
}

// OwnerName returns the name of the object's owner of the given Cluster API core kind, or "".
func OwnerName(obj metav1.Object, kind string) string {
	for _, ref := range obj.GetOwnerReferences() {
		typeMeta := metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}
		if ref.Kind == kind && typeMeta.GroupVersionKind().Group == clusterv1.GroupVersion.Group {
			return ref.Name
		}
	}
	return ""
}
