package omnicontrolplane

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=*,verbs=patch

// ownTemplate makes the Cluster an owner of the machine template, as core does for a MachineDeployment's.
// Without that the template would not follow a move, and no member could be replaced after one.
func (r *reconciler) ownTemplate(ctx context.Context, p *pass) error {
	ref := p.controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef
	if !ref.IsDefined() || p.cluster == nil || !p.cluster.DeletionTimestamp.IsZero() {
		return nil
	}
	template, err := r.infrastructureTemplate(ctx, p.controlPlane)
	if err != nil || slices.ContainsFunc(template.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == p.cluster.UID }) {
		return err
	}
	before := template.DeepCopy()
	if err := controllerutil.SetOwnerReference(p.cluster, template, r.client.Scheme()); err != nil {
		return err
	}
	if err := r.client.Patch(ctx, template, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("making the Cluster an owner of %s %s: %w", ref.Kind, ref.Name, err)
	}
	return nil
}
