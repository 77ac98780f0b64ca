// Package controlplane is the control-plane provider.
package controlplane

import (
	"context"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/history"
	"github.com/omnebula/omnebula/controlplane/omnicontrolplane"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/secretrole"
	"github.com/omnebula/omnebula/internal/selfmanaged"
)

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omniconnections,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omniconnections/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=nodes,verbs=list
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles,verbs=list;watch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles,resourceNames=omnebula-kubeconfigs,verbs=update

// AddToScheme registers the kinds that the provider reads and writes.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(
		clientgoscheme.AddToScheme(scheme),
		apiextensionsv1.AddToScheme(scheme),
		clusterv1.AddToScheme(scheme),
		bootstrapv1.AddToScheme(scheme),
		controlplanev1.AddToScheme(scheme),
		infrav1.AddToScheme(scheme),
	)
}

// Setup adds the provider's controllers to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
	pool, err := connection.NewPool(mgr, omni.ConnectionKind(omnicontrolplane.Watched()...))
	if err != nil {
		return err
	}
	return errors.Join(
		pool.Manage(mgr),
		pool.Guard(mgr, &controlplanev1.OmniControlPlane{}, func() client.ObjectList { return &controlplanev1.OmniControlPlaneList{} }),
		omnicontrolplane.Setup(ctx, mgr, pool, options),
		history.Setup(ctx, mgr, options),
		secretrole.Kubeconfigs.Setup(mgr, options),
		selfmanaged.Setup(mgr, options),
		controlPlaneReadiness.Track(mgr, options.Watches),
	)
}
