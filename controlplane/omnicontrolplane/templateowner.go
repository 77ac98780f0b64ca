package omnicontrolplane

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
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
	if err != nil {
		return err
	}
	if err := r.watchTemplates(ctx, template.GroupVersionKind()); err != nil {
		return err
	}
	if slices.ContainsFunc(template.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == p.cluster.UID }) {
		return nil
	}
	before := template.DeepCopy()
	if err := controllerutil.SetOwnerReference(p.cluster, template, r.client.Scheme()); err != nil {
		return err
	}
	if err := r.client.Patch(ctx, template, apiobject.LockedTo(before)); err != nil {
		return fmt.Errorf("making the Cluster an owner of %s %s: %w", ref.Kind, ref.Name, err)
	}
	return nil
}

// watchTemplates wakes the control planes that name a template when it changes, as when it loses its owner.
func (r *reconciler) watchTemplates(ctx context.Context, gvk schema.GroupVersionKind) error {
	kind := &unstructured.Unstructured{}
	kind.SetGroupVersionKind(gvk)
	return r.templates.Watch(ctrl.LoggerFrom(ctx), kind, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, template client.Object) []ctrl.Request {
		list := &controlplanev1.OmniControlPlaneList{}
		err := r.client.List(ctx, list, client.InNamespace(template.GetNamespace()), client.UnsafeDisableDeepCopy)
		var requests []ctrl.Request
		for i := range list.Items {
			if ref := list.Items[i].Spec.MachineTemplate.Spec.InfrastructureRef; ref.Kind == gvk.Kind && ref.Name == template.GetName() {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&list.Items[i])})
			}
		}
		return connection.OrLog(ctx, requests, err)
	}))
}
