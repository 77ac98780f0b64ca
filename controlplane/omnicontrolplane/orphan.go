package omnicontrolplane

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/contract"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=patch

// orphaning asks the API server whenever the cache shows anything of the cluster being deleted.
func (r *reconciler) orphaning(ctx context.Context, p *pass) (bool, error) {
	if !apiobject.IsDeleting(p.controlPlane) && !apiobject.IsDeleting(p.cluster) &&
		!anyOf(p.objects.machines, apiobject.IsDeleting) && !anyOf(p.objects.configs, apiobject.IsDeleting) {
		return false, nil
	}
	return ownership.Orphaning(ctx, r.live, p.controlPlane)
}

// letGo ends the management of a cluster that stays up. It needs no word from Omni.
func (r *reconciler) letGo(ctx context.Context, p *pass) (outcome error) {
	defer func() {
		if apiobject.IsDeleting(p.controlPlane) {
			reportDeleting(p.controlPlane, outcome)
		}
	}()
	if err := r.refuseForeign(ctx, p); err != nil {
		return err
	}
	if err := r.releaseOrphans(ctx, p); err != nil {
		return err
	}
	if !apiobject.IsDeleting(p.controlPlane) {
		return progress.Waitf(clusterv1.DeletingReason, "waiting for the control plane to be deleted")
	}
	if workers := p.objects.workers(); len(workers) > 0 {
		return progress.Waitf(clusterv1.DeletingReason, "orphaning: waiting for the worker Machines %s to be deleted first", progress.List(machineNames(workers)))
	}
	for _, machine := range p.objects.controlPlaneMachines() {
		if !apiobject.IsDeleting(machine) {
			if err := r.deleteMachine(ctx, p, machine); err != nil {
				return err
			}
		}
	}
	if err := r.awaitThoseWhoAsk(ctx, p); err != nil {
		return err
	}
	if err := r.leaveWord(ctx, p); err != nil {
		return err
	}
	r.events.Eventf(p.controlPlane, nil, corev1.EventTypeNormal, "Orphaned", "Delete", "Left cluster %s running in Omni", p.controlPlane.Spec.OmniClusterName)
	controllerutil.RemoveFinalizer(p.controlPlane, controlplanev1.OmniControlPlaneFinalizer)
	return nil
}

// leaveWord tells the infrastructure cluster, which is deleted later, that machines still depend on it.
func (r *reconciler) leaveWord(ctx context.Context, p *pass) error {
	cluster, err := ownership.ClusterOf(ctx, r.live, p.controlPlane)
	if cluster == nil {
		return err
	}
	before := cluster.DeepCopy()
	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, controlplanev1.OrphanedAnnotation, "true")
	if err := r.client.Patch(ctx, cluster, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("marking Cluster %s as orphaned: %w", cluster.Name, err)
	}
	return nil
}

// releaseOrphans leaves DrainHook in place: core ignores it from the moment that it no longer drains.
func (r *reconciler) releaseOrphans(ctx context.Context, p *pass) error {
	var failures error
	for _, machine := range p.objects.machines {
		if apiobject.IsDeleting(machine) && !isPaused(machine) && metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.MemberHook) {
			failures = errors.Join(failures, r.annotate(ctx, machine, controlplanev1.MemberHook, ""))
		}
	}
	return failures
}

// awaitThoseWhoAsk keeps the policy readable for the other providers. A Machine outlives its infrastructure
// machine, and so does its OmniConfig, should the Machine's finalizers be stripped.
func (r *reconciler) awaitThoseWhoAsk(ctx context.Context, p *pass) error {
	if err := r.awaitLive(ctx, p, func(*clusterv1.Machine) bool { return true }); err != nil {
		return err
	}
	configs := &bootstrapv1.OmniConfigList{}
	if err := r.live.List(ctx, configs, client.InNamespace(p.controlPlane.Namespace)); err != nil {
		return fmt.Errorf("listing OmniConfigs: %w", err)
	}
	for i := range configs.Items {
		config := &configs.Items[i]
		if ownership.ClusterName(config) == ownership.ClusterName(p.controlPlane) && controllerutil.ContainsFinalizer(config, bootstrapv1.OmniConfigFinalizer) {
			return progress.Waitf(clusterv1.DeletingReason, "waiting for OmniConfig %s to be deleted", config.Name).RetryAfter(staleRetry)
		}
	}
	return nil
}

// refuseForeign returns a wait if a Machine's provider knows nothing of orphaning.
func (r *reconciler) refuseForeign(ctx context.Context, p *pass) error {
	kinds := sets.New[schema.GroupKind]()
	for _, machine := range p.objects.machines {
		kinds.Insert(machine.Spec.InfrastructureRef.GroupKind())
	}
	var foreign []string
	for kind := range kinds {
		crd := &metav1.PartialObjectMetadata{}
		crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		if err := r.client.Get(ctx, client.ObjectKey{Name: contract.CalculateCRDName(kind.Group, kind.Kind)}, crd); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the CRD of %s: %w", kind, err)
		}
		if crd.Labels[controlplanev1.OrphanableLabel] != "true" {
			foreign = append(foreign, kind.Kind)
		}
	}
	if len(foreign) == 0 {
		return nil
	}
	return progress.Waitf(controlplanev1.ForeignInfrastructureReason,
		"deletePolicy.orphan is refused, as the provider of %s would destroy its machines all the same; deleting the Cluster waits until orphan is unset",
		progress.List(foreign))
}
