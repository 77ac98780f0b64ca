package netboot

import (
	"context"
	"errors"
	"net/http"
	"time"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/imagefactory"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	factoryTimeout = 30 * time.Second
	factoryRetry   = 30 * time.Second
)

// Register makes the entry's schematic known to its Image Factory, which serves no kernel for it until then.
func Register(ctx context.Context, client *http.Client, in Input) error {
	if in.Boot.Talos == nil {
		return nil
	}
	image, err := Image(in)
	if err != nil || image.Schematic.ID() == (imagefactory.Schematic{}).ID() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, factoryTimeout)
	defer cancel()
	err = imagefactory.Register(ctx, client, image.Factory, image.Schematic)
	switch refused := errors.Is(err, imagefactory.ErrRefused); {
	case err == nil || (refused && len(image.Schematic.KernelArgs) == 0):
		return nil
	case refused:
		return progress.Waitf(infrav1.BootImageUnavailableReason,
			"%s builds no image with Omni's CA (%v); if it is a static mirror, serve the CA at boot.trustURL", image.Factory, err).RetryAfter(factoryRetry)
	default:
		return progress.Waitf(infrav1.BootImageUnavailableReason, "the Image Factory cannot be reached: %v", err).RetryAfter(factoryRetry)
	}
}
