package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

func newRecover() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recover CLUSTER",
		Short: "Retry a failed step, replace failed machines, or remove strays from Omni",
		Long: `Find what keeps a cluster from RUNNING, say what would mend it, and do that: retry the step that failed, replace
machines that have failed, or remove members of the Omni cluster that no machine accounts for.

A healthy machine is never destroyed. You are asked before any other is.`,
		Example:    "  omnebula recover web --dry-run\n  omnebula recover web --wait",
		SuggestFor: []string{"repair", "retry", "fix"},
	}
	var request lifecycle.RecoverRequest
	change := addChangeFlags(cmd)
	cmd.Flags().Var((*namesFlag)(&request.Machines), "machine", "replace only the machine of this `name`, even if it might yet recover; can be repeated")
	cmd.Flags().Var((*namesFlag)(&request.Strays), "stray", "remove only the stray with this Omni `ID`, even if it is connected; can be repeated")
	completeRecoverFlags(cmd, change.target)
	return runOn(cmd, aCluster, change.target, func(subject subject) error {
		return change.run(cmd, func(ctx context.Context, s *session) (*lifecycle.Plan, error) {
			return s.PlanRecover(ctx, s.ref(subject.cluster), request)
		})
	})
}
