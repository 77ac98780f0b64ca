// Package serviceplan reconciles ServicePlans: it reports whether one can be ordered, and keeps one that is in use.
package serviceplan

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=serviceplans,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=serviceplans/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusterclasses,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch;patch

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
	r := &reconciler{
		client: mgr.GetClient(), cache: mgr.GetCache(), live: mgr.GetAPIReader(),
		secrets: connection.NewSecretReader(mgr), options: options,
	}
	newList := func() client.ObjectList { return &addonsv1.ServicePlanList{} }
	siblings := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, plan client.Object) []ctrl.Request {
		return connection.Requests(ctx, r.cache, newList(), client.InNamespace(plan.GetNamespace()))
	})
	// A plan may name a class of any namespace.
	all := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request {
		return connection.Requests(ctx, r.cache, newList())
	})
	changed := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	b := ctrl.NewControllerManagedBy(mgr).
		For(&addonsv1.ServicePlan{}).
		WithOptions(options.Controller()).
		Watches(&addonsv1.ServicePlan{}, siblings, changed).
		WatchesMetadata(&clusterv1.ClusterClass{}, all, changed).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(planOfRecord))
	if err := addonref.Watch(ctx, mgr, b, &addonsv1.ServicePlan{}, newList, sourcesOf); err != nil {
		return err
	}
	return b.Complete(r)
}

func planOfRecord(_ context.Context, secret client.Object) []ctrl.Request {
	name := secret.GetAnnotations()[addonsv1.ServicePlanAnnotation]
	if name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: secret.GetNamespace(), Name: name}}}
}

func sourcesOf(plan *addonsv1.ServicePlan) []addonref.Source {
	var sources []addonref.Source
	for _, secret := range plan.Spec.Secrets {
		sources = append(sources, addonref.Secret(secret.SecretRef.Name))
	}
	for _, service := range plan.Spec.Services {
		if own := service.HelmChartConfiguration; own != nil {
			sources = append(sources, addonref.Secret(own.Chart.CredentialsSecretRef.Name))
		}
		if operator := service.OperatorCRDConfiguration; operator != nil {
			for _, dependency := range operator.HelmChartDependencies {
				sources = append(sources, addonref.Secret(dependency.Chart.CredentialsSecretRef.Name))
			}
		}
	}
	return sources
}
