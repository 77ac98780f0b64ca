// Package bootstrap is the bootstrap provider.
package bootstrap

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
	"github.com/omnebula/omnebula/bootstrap/omniconfig"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omniconnections,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

// AddToScheme registers the kinds that the provider reads and writes.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(
		clientgoscheme.AddToScheme(scheme),
		apiextensionsv1.AddToScheme(scheme),
		clusterv1.AddToScheme(scheme),
		bootstrapv1.AddToScheme(scheme),
		controlplanev1.AddToScheme(scheme),
	)
}

// Setup adds the provider's controllers to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
	pool, err := connection.NewPool(mgr, omni.ConnectionKind(omniconfig.Watched()...))
	if err != nil {
		return err
	}
	return errors.Join(
		pool.Guard(mgr, &bootstrapv1.OmniConfig{}, func() client.ObjectList { return &bootstrapv1.OmniConfigList{} }),
		omniconfig.Setup(ctx, mgr, pool, options),
		machineReadiness.Track(mgr, options.Watches),
	)
}
