// Package infrastructure is the infrastructure provider: it gets a machine for each Machine.
package infrastructure

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/infrastructure/omni"
	"github.com/omnebula/omnebula/infrastructure/openchami"
	"github.com/omnebula/omnebula/infrastructure/opennebula"
	"github.com/omnebula/omnebula/internal/provider"
)

// AddToScheme registers the kinds that the provider reads and writes.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(corev1.AddToScheme(scheme), clusterv1.AddToScheme(scheme), ipamv1.AddToScheme(scheme),
		infrav1.AddToScheme(scheme), controlplanev1.AddToScheme(scheme))
}

// Setup adds the provider's controllers to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
	return errors.Join(
		opennebula.Setup(ctx, mgr, options, opennebula.DefaultTiming),
		openchami.Setup(ctx, mgr, options, openchami.DefaultTiming),
		omni.Setup(mgr, options),
		trackReadiness(mgr, options),
	)
}
