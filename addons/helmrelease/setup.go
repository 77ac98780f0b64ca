// Package helmrelease reconciles ClusterHelmReleases: it keeps a Helm release in workload clusters.
package helmrelease

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/omnebula/omnebula/addons/fanout"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/workload"
)

// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=clusterhelmreleases,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=clusterhelmreleases/status,verbs=patch

const byDependency = "helmrelease.dependsOn"

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, pool *workload.Pool, options provider.Options) error {
	err := mgr.GetFieldIndexer().IndexField(ctx, &addonsv1.ClusterHelmRelease{}, byDependency, func(obj client.Object) []string {
		return dependenciesOf(obj.(*addonsv1.ClusterHelmRelease))
	})
	if err != nil {
		return err
	}
	dependents := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []ctrl.Request {
		return connection.Requests(ctx, mgr.GetCache(), &addonsv1.ClusterHelmReleaseList{},
			client.InNamespace(changed.GetNamespace()), client.MatchingFields{byDependency: changed.GetName()})
	})
	return fanout.Setup(ctx, mgr, fanout.Kind[*addonsv1.ClusterHelmRelease]{
		New:     func() *addonsv1.ClusterHelmRelease { return &addonsv1.ClusterHelmRelease{} },
		NewList: func() client.ObjectList { return &addonsv1.ClusterHelmReleaseList{} },
		Driver: driver{
			releases: mgr.GetCache(), charts: chart.NewCache(),
			secrets: connection.NewSecretReader(mgr), configMaps: connection.NewConfigMapReader(mgr),
		},
		Watch: func(b *builder.Builder) { b.Watches(&addonsv1.ClusterHelmRelease{}, dependents) },
	}, pool, options)
}
