package sandbox

import (
	"context"
	"errors"

	"github.com/omnebula/omnebula/internal/seed"
)

// State is where the commands that run in the sandbox's environment keep their state, local seeds included.
func (f Folder) State() string { return f.Data("state") }

// Guests holds the folders and logs of the Linux guests.
func (f Folder) Guests() string { return f.Data("guests") }

// stopSeeds ends the local seeds that live among the sandbox's data, and clears what killed ones left elsewhere.
func (f Folder) stopSeeds(ctx context.Context) error {
	return errors.Join(seed.StopAll(ctx, f.State()), seed.StopAll(ctx, f.Guests()))
}
