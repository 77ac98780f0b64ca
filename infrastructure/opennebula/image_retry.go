package opennebula

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/provider"
)

// setupImageRetries deletes a Cluster's OpenNebulaImages whose import ended in an error, at each retry. Whoever waits
// for one then orders it again.
func setupImageRetries(mgr ctrl.Manager, options provider.Options) error {
	c := mgr.GetClient()
	onRetry := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		DeleteFunc: func(event.DeleteEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool { return retryAsked(e.ObjectOld, e.ObjectNew) },
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("opennebulaimage-retry").
		For(&clusterv1.Cluster{}, builder.WithPredicates(onRetry)).
		WithOptions(options.Controller()).
		Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			cluster, images := &clusterv1.Cluster{}, &infrav1.OpenNebulaImageList{}
			if err := c.Get(ctx, req.NamespacedName, cluster); err != nil || isPausedCluster(cluster) || !options.Watches(cluster) {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			failures := c.List(ctx, images, client.InNamespace(req.Namespace))
			for _, img := range images.Items {
				owned := slices.ContainsFunc(img.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == cluster.UID })
				if owned && strings.Contains(conditions.GetMessage(&img, clusterv1.ReadyCondition), imageInError) {
					failures = errors.Join(failures, client.IgnoreNotFound(c.Delete(ctx, &img, client.Preconditions{UID: &img.UID, ResourceVersion: &img.ResourceVersion})))
				}
			}
			return ctrl.Result{}, failures
		}))
}
