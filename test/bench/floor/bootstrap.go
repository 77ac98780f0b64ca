package floor

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provider"
)

// joinDataBytes is about the size of Omni's join data with a CA.
const joinDataBytes = 1024

// setupBootstrap answers as soon as a Machine owns the object, as the contract has it.
func setupBootstrap(_ context.Context, mgr ctrl.Manager, options provider.Options) error {
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).For(&bootstrapv1.OmniConfig{}).WithOptions(options.Controller()).
		Complete(once(c, func(ctx context.Context, config *bootstrapv1.OmniConfig) (bool, error) {
			if ownership.OwnerName(config, "Machine") == "" {
				return false, nil
			}
			if err := createSecret(ctx, c, config, config.Name, make([]byte, joinDataBytes)); err != nil {
				return false, err
			}
			return true, patchStatus(ctx, c, config, func() {
				config.Status.DataSecretName, config.Status.Initialization.DataSecretCreated = config.Name, new(true)
			})
		}))
}
