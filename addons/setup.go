// Package addons is the add-on provider.
package addons

import (
	"context"
	"errors"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/omnebula/omnebula/addons/helmrelease"
	"github.com/omnebula/omnebula/addons/kubeconfigexport"
	"github.com/omnebula/omnebula/addons/secretsync"
	"github.com/omnebula/omnebula/addons/serviceinstance"
	"github.com/omnebula/omnebula/addons/serviceplan"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/secretrole"
	"github.com/omnebula/omnebula/internal/workload"
)

// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles,verbs=list;watch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles,resourceNames=omnebula-service-passwords,verbs=update

// AddToScheme registers the kinds that the provider reads and writes.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(
		clientgoscheme.AddToScheme(scheme),
		apiextensionsv1.AddToScheme(scheme),
		clusterv1.AddToScheme(scheme),
		addonsv1.AddToScheme(scheme),
		controlplanev1.AddToScheme(scheme),
	)
}

// Setup adds the provider's controllers to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
	pool, err := workload.NewPool(mgr)
	if err != nil {
		return err
	}
	return errors.Join(
		secretsync.Setup(ctx, mgr, pool, options),
		helmrelease.Setup(ctx, mgr, pool, options),
		kubeconfigexport.Setup(ctx, mgr, options),
		serviceplan.Setup(ctx, mgr, options),
		serviceinstance.Setup(ctx, mgr, pool, options),
		secretrole.ServicePasswords.Setup(mgr, options),
		trackReadiness(mgr, options),
	)
}
