package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/up"
)

// await shows the progress of a plan that has been applied, until it is complete.
func (s *session) await(cmd *cobra.Command, plan *lifecycle.Plan, limit time.Duration) error {
	ctx, cancel := withTimeout(cmd.Context(), limit)
	defer cancel()
	printer := newPhasePrinter(cmd.ErrOrStderr())
	printer.waitLabel, printer.waitLines = "", 4
	printer.Begin(up.Phase("Cluster " + phrase.Printable(plan.Cluster.Name)))
	err := s.Wait(ctx, plan, func(p lifecycle.Progress) { printer.Waiting(string(p.State) + ": " + p.Message) })
	printer.End(err)

	show := s.commandLine("show", plan.Cluster.Name)
	switch {
	case err == nil:
		return nil
	case cmd.Context().Err() != nil:
		return fmt.Errorf("interrupted. The change goes on; follow it with: %s", show)
	case errors.Is(err, errTimedOut):
		return fmt.Errorf("%w\nFollow it with: %s", err, show)
	case lifecycle.ReasonOf(err) == lifecycle.Failed:
		return fmt.Errorf("%w\nSee what can be done with: %s", err, s.commandLine("recover", plan.Cluster.Name, "--dry-run"))
	default:
		return err
	}
}
