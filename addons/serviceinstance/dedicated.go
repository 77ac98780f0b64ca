package serviceinstance

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/progress"
)

// keepDedicated makes the instance's own Cluster once, and changes it only when a new version describes it differently.
// In between, it is the author's to scale and repair.
func (r *reconciler) keepDedicated(ctx context.Context, p *pass, wanted *addonsv1.DedicatedCluster) error {
	shape := digest(wanted)
	switch {
	case p.cluster != nil && !p.owns(p.cluster):
		return notOwned(clusterv1.ClusterKind, p.cluster.Name)
	case p.record.Cluster.Shape == shape, p.cluster == nil && p.record.Cluster.Shape != "":
		return nil
	}
	cluster := &clusterv1.Cluster{ObjectMeta: r.metadata(p, p.record.Cluster.Name)}
	if p.cluster != nil {
		cluster = p.cluster.DeepCopy()
	}
	for key, value := range wanted.Labels {
		metav1.SetMetaDataLabel(&cluster.ObjectMeta, key, string(value))
	}
	p.stamp(cluster)
	cluster.Spec.ClusterNetwork, cluster.Spec.Topology = *wanted.ClusterNetwork.DeepCopy(), *wanted.Topology.DeepCopy()

	var err error
	switch {
	case p.cluster == nil:
		if err = r.client.Create(ctx, cluster); err == nil {
			r.events.Eventf(p.instance, nil, corev1.EventTypeNormal, "ClusterCreated", "Create", "Created Cluster %s", cluster.Name)
		}
	case !equality.Semantic.DeepEqual(p.cluster, cluster):
		err = r.client.Patch(ctx, cluster, apiobject.LockedTo(p.cluster))
	}
	if refused(err) {
		return progress.Waitf(addonsv1.ClusterRefusedReason, "Cluster %s is refused: %v", cluster.Name, err)
	}
	if err != nil {
		return fmt.Errorf("writing Cluster %s: %w", cluster.Name, err)
	}
	p.cluster = cluster
	return r.note(ctx, p, func(record *servicerecord.Record) { record.Cluster.Shape = shape })
}

// removeDedicated deletes the instance's own Cluster, and returns nil once it is gone.
func (r *reconciler) removeDedicated(ctx context.Context, p *pass) error {
	if p.cluster == nil || !p.owns(p.cluster) {
		return nil
	}
	if p.cluster.DeletionTimestamp.IsZero() {
		err := r.client.Delete(ctx, p.cluster, client.Preconditions{UID: &p.cluster.UID, ResourceVersion: &p.cluster.ResourceVersion})
		if refused(err) {
			return progress.Waitf(addonsv1.ClusterRefusedReason, "Cluster %s may not be deleted: %v", p.cluster.Name, err)
		}
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Cluster %s: %w", p.cluster.Name, err)
		}
	}
	return progress.Waitf(addonsv1.RemovingReason, "waiting for Cluster %s to be deleted", p.cluster.Name)
}

// refused reports whether a server has understood a request and will not do it.
func refused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

func digest[T any](value T) string {
	content, _ := json.Marshal(value) // Only what was decoded from JSON is given.
	sum := sha256.Sum256(content)
	return "v1:" + hex.EncodeToString(sum[:16])
}
