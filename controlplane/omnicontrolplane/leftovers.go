package omnicontrolplane

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
)

// deleteLeftovers removes what an interrupted createMachine made, whether or not a Machine is still wanted.
// The OmniConfig is made first and deleted last, so it leads to the rest.
func (r *reconciler) deleteLeftovers(ctx context.Context, p *pass) error {
	for _, config := range p.objects.configs {
		if !unclaimed(p, config) || p.objects.machines[config.Name] != nil {
			continue
		}
		if err := r.deleteLeftover(ctx, p, config); err != nil {
			return fmt.Errorf("deleting the remains of Machine %s: %w", config.Name, err)
		}
	}
	return nil
}

func (r *reconciler) deleteLeftover(ctx context.Context, p *pass, config *bootstrapv1.OmniConfig) error {
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(config), &clusterv1.Machine{}); !apierrors.IsNotFound(err) {
		return err
	}
	ref := p.controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef
	ref.Kind, ref.Name = strings.TrimSuffix(ref.Kind, clusterv1.TemplateSuffix), config.Name
	infrastructure, err := external.GetObjectFromContractVersionedRef(ctx, r.live, ref, config.Namespace)
	if err == nil && unclaimed(p, infrastructure) {
		err = r.deleteUnchanged(ctx, infrastructure)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	return client.IgnoreNotFound(r.deleteUnchanged(ctx, config))
}

func (r *reconciler) deleteUnchanged(ctx context.Context, obj client.Object) error {
	return r.client.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())})
}

// unclaimed reports whether the control plane made the object, and core has not handed it to a Machine.
func unclaimed(p *pass, obj metav1.Object) bool {
	madeHere := slices.ContainsFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == p.controlPlane.UID })
	return madeHere && ownership.OwnerName(obj, "Machine") == ""
}
