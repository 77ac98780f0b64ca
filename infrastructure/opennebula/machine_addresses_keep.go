package opennebula

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
)

// keepClaims puts back a finalizer or an owner reference that was taken off a claim whose address a VM uses. A
// machine that has such a VM proves that the kind is served, so from then on it is watched.
func (r *machineReconciler) keepClaims(ctx context.Context, m *infrav1.OpenNebulaMachine) error {
	fromPool := func(nic infrav1.OpenNebulaNetworkInterface) bool { return len(nic.AddressesFromPools) > 0 }
	if apiobject.IsDeleting(m) || m.Spec.ProviderID == "" || m.Spec.Adopt != nil || !slices.ContainsFunc(m.Spec.Networks, fromPool) {
		return nil
	}
	kind := &ipamv1.IPAddressClaim{}
	kind.SetGroupVersionKind(ipamv1.GroupVersion.WithKind("IPAddressClaim"))
	if err := r.claims.Watch(ctrl.LoggerFrom(ctx), kind, handler.EnqueueRequestForOwner(r.client.Scheme(), r.client.RESTMapper(), m)); err != nil {
		return err
	}
	var claims ipamv1.IPAddressClaimList
	if err := r.client.List(ctx, &claims, client.InNamespace(m.Namespace), claimLabels(m), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the machine's IPAddressClaims: %w", err)
	}
	for i := range claims.Items {
		claim := &claims.Items[i]
		if apiobject.IsDeleting(claim) {
			continue
		}
		kept := claim.DeepCopy()
		controllerutil.AddFinalizer(kept, infrav1.OpenNebulaMachineFinalizer)
		if metav1.GetControllerOf(kept) == nil {
			kept.OwnerReferences = append(kept.OwnerReferences, controllerRefTo(m))
		}
		if equality.Semantic.DeepEqual(claim, kept) {
			continue
		}
		if err := r.client.Patch(ctx, kept, apiobject.LockedTo(claim)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("holding IPAddressClaim %s: %w", claim.Name, err)
		}
	}
	return nil
}

func controllerRefTo(m *infrav1.OpenNebulaMachine) metav1.OwnerReference {
	return *metav1.NewControllerRef(m, infrav1.GroupVersion.WithKind("OpenNebulaMachine"))
}
