// Package secretsync reconciles ClusterSecretSyncs: it keeps a copy of a Secret in workload clusters.
package secretsync

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/fanout"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/workload"
)

// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=clustersecretsyncs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=addons.cluster.x-k8s.io,resources=clustersecretsyncs/status,verbs=patch

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, pool *workload.Pool, options provider.Options) error {
	return fanout.Setup(ctx, mgr, fanout.Kind[*addonsv1.ClusterSecretSync]{
		New:     func() *addonsv1.ClusterSecretSync { return &addonsv1.ClusterSecretSync{} },
		NewList: func() client.ObjectList { return &addonsv1.ClusterSecretSyncList{} },
		Driver:  driver{secrets: connection.NewSecretReader(mgr)},
	}, pool, options)
}
