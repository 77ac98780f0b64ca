package kubeconfigexport

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/renewal"
)

func secretKey(export *addonsv1.KubeconfigExport) client.ObjectKey {
	return client.ObjectKey{Namespace: export.Namespace, Name: export.Spec.TargetSecretRef.Name}
}

// owns goes by the mark, which survives a move, or else by the owner reference.
func owns(export *addonsv1.KubeconfigExport, stored *corev1.Secret) bool {
	return stored.Labels[addonsv1.OwnerLabel] == ownership.Label(export, export.Spec.OwnerID) || metav1.IsControlledBy(stored, export)
}

// readSecret returns the export's Secret, or a new one if the name is free.
func (r *reconciler) readSecret(ctx context.Context, export *addonsv1.KubeconfigExport) (*corev1.Secret, error) {
	stored, err := renewal.ReadSecret(ctx, r.secrets, r.live, secretKey(export), corev1.SecretTypeOpaque)
	switch {
	case err != nil:
		return nil, err
	case !renewal.Exists(stored):
		return stored, r.refuseReservedName(ctx, stored)
	case !owns(export, stored):
		// Nobody must be told to delete a cluster's CA.
		if err := r.refuseReservedName(ctx, stored); err != nil {
			return nil, err
		}
		return nil, progress.Waitf(addonsv1.NotOwnedReason, "Secret %s was not made by this KubeconfigExport; make an export with another name, or delete the Secret if nothing needs it", stored.Name)
	default:
		return stored, nil
	}
}

// refuseReservedName keeps an export from taking a name that is for a Cluster's own providers to write.
func (r *reconciler) refuseReservedName(ctx context.Context, wanted *corev1.Secret) error {
	name, _, notReserved := secret.ParseSecretName(wanted.Name)
	if notReserved == nil {
		if cluster, err := apiobject.Find[clusterv1.Cluster](ctx, r.live, wanted.Namespace, name); cluster == nil {
			return err
		}
		return progress.Waitf(addonsv1.NotOwnedReason, "Cluster API keeps the name %s for Cluster %s; make an export with another", wanted.Name, name)
	}
	return nil
}

// tie marks the Secret and has it follow a move. One that is to outlive the export has no owner reference at any
// time, since a deletion in the foreground collects dependents without asking us.
func tie(export *addonsv1.KubeconfigExport, wanted *corev1.Secret) {
	metav1.SetMetaDataLabel(&wanted.ObjectMeta, addonsv1.OwnerLabel, ownership.Label(export, export.Spec.OwnerID))
	metav1.SetMetaDataLabel(&wanted.ObjectMeta, clusterv1.ClusterNameLabel, export.Spec.ClusterRef.Name)
	metav1.SetMetaDataLabel(&wanted.ObjectMeta, connection.MoveLabel, "")
	disown(export, wanted)
	if export.Spec.DeletionPolicy != addonsv1.DeletionPolicyOrphan {
		owner := metav1.NewControllerRef(export, addonsv1.GroupVersion.WithKind(addonsv1.KubeconfigExportKind))
		wanted.OwnerReferences = append(wanted.OwnerReferences, *owner)
	}
}

// disown goes by name, as a restored Secret still has the export's former UID.
func disown(export *addonsv1.KubeconfigExport, wanted *corev1.Secret) {
	wanted.OwnerReferences = slices.DeleteFunc(wanted.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == addonsv1.KubeconfigExportKind && owner.Name == export.Name
	})
}

// letGoOfSecret deletes the export's Secret, or makes it the user's own.
func (r *reconciler) letGoOfSecret(ctx context.Context, export *addonsv1.KubeconfigExport) error {
	stored := &corev1.Secret{}
	if err := r.live.Get(ctx, secretKey(export), stored); err != nil || !owns(export, stored) {
		return client.IgnoreNotFound(err)
	}
	if export.Spec.DeletionPolicy == addonsv1.DeletionPolicyOrphan {
		wanted := stored.DeepCopy()
		disown(export, wanted)
		delete(wanted.Labels, addonsv1.OwnerLabel)
		delete(wanted.Annotations, requestAnnotation)
		return renewal.WriteSecret(ctx, r.client, stored, wanted)
	}
	err := r.client.Delete(ctx, stored, client.Preconditions{UID: &stored.UID, ResourceVersion: &stored.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting Secret %s: %w", stored.Name, err)
	}
	return nil
}
