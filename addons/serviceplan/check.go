package serviceplan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/offering"
	"github.com/omnebula/omnebula/internal/progress"
)

// check returns what is odd about the plan, and the first thing that keeps it from serving instances.
func (r *reconciler) check(ctx context.Context, plan *addonsv1.ServicePlan, records []metav1.PartialObjectMetadata) (warnings string, _ error) {
	compiled, err := offering.Compile(plan)
	if err != nil {
		return "", err
	}
	warnings = offering.Describe(compiled.Warnings())
	_, secretsMissing := offering.Secrets(ctx, r.secrets, plan)
	return warnings, cmp.Or(unchanged(plan, records), validTenants(plan), r.unrivalled(ctx, plan), secretsMissing, r.classExists(ctx, plan))
}

func unchanged(plan *addonsv1.ServicePlan, records []metav1.PartialObjectMetadata) error {
	digest := offering.Digest(plan)
	stranded := slices.DeleteFunc(slices.Clone(records), func(record metav1.PartialObjectMetadata) bool {
		return record.Annotations[addonsv1.ServicePlanDigestAnnotation] == digest
	})
	if len(stranded) == 0 {
		return nil
	}
	return progress.Waitf(addonsv1.PlanChangedReason,
		"ServiceInstances %s are on an earlier plan of this name with other content, and are left as they are; publish that content again, or upgrade them", instancesOf(stranded))
}

func validTenants(plan *addonsv1.ServicePlan) error {
	if _, err := metav1.LabelSelectorAsSelector(plan.Spec.Tenants.NamespaceSelector); err != nil {
		return progress.Waitf(addonsv1.InvalidSelectorReason, "spec.tenants.namespaceSelector admits nobody: %v", err)
	}
	return nil
}

func (r *reconciler) unrivalled(ctx context.Context, plan *addonsv1.ServicePlan) error {
	list := &addonsv1.ServicePlanList{}
	if err := r.cache.List(ctx, list, client.InNamespace(plan.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing ServicePlans: %w", err)
	}
	return offering.Of(list.Items, plan.Spec.Offering).Conflict(plan)
}

func (r *reconciler) classExists(ctx context.Context, plan *addonsv1.ServicePlan) error {
	dedicated := plan.Spec.Placement.DedicatedCluster
	if dedicated == nil {
		return nil
	}
	ref := dedicated.Topology.ClassRef
	key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, plan.Namespace), Name: ref.Name}
	class := &metav1.PartialObjectMetadata{}
	class.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(clusterv1.ClusterClassKind))
	err := r.cache.Get(ctx, key, class)
	if apierrors.IsNotFound(err) {
		return progress.Waitf(addonsv1.ClusterClassNotFoundReason, "waiting for ClusterClass %s", key)
	}
	return err
}
