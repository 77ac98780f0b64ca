package opennebula

import (
	"context"
	"fmt"

	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/progress"
)

// releaseAddresses waits until the machine's claims are gone. If its VM lives on without it, so do they.
func (r *machineReconciler) releaseAddresses(ctx context.Context, m *infrav1.OpenNebulaMachine, vmStays bool) error {
	claims, err := r.claimsOf(ctx, m)
	if err != nil || len(claims) == 0 {
		return err
	}
	release := r.deleteClaim
	if vmStays {
		release = r.disownClaim
	}
	for i := range claims {
		if err := release(ctx, &claims[i]); err != nil {
			return err
		}
	}
	if vmStays {
		return nil
	}
	return progress.Waitf(infrav1.ReleasingAddressReason, "waiting for the IPAM provider to let IPAddressClaim %s go", claims[0].Name).
		RetryAfter(r.memories.of(m).pace(claims[0].Name, r.timing))
}

func (r *machineReconciler) deleteClaim(ctx context.Context, claim *ipamv1.IPAddressClaim) error {
	before := claim.DeepCopy()
	var err error
	if controllerutil.RemoveFinalizer(claim, infrav1.OpenNebulaMachineFinalizer) {
		err = r.client.Patch(ctx, claim, apiobject.LockedTo(before))
	}
	if err == nil && !apiobject.IsDeleting(before) {
		err = r.client.Delete(ctx, claim, client.Preconditions{UID: &before.UID})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting IPAddressClaim %s: %w", claim.Name, err)
	}
	return nil
}

// disownClaim keeps the garbage collector from freeing an address that is still in use.
func (r *machineReconciler) disownClaim(ctx context.Context, claim *ipamv1.IPAddressClaim) error {
	before := claim.DeepCopy()
	claim.OwnerReferences = nil
	controllerutil.RemoveFinalizer(claim, infrav1.OpenNebulaMachineFinalizer)
	if err := r.client.Patch(ctx, claim, apiobject.LockedTo(before)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("leaving IPAddressClaim %s to the VM: %w", claim.Name, err)
	}
	return nil
}
