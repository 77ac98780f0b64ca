package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

func newDeleteNodeGroup() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "nodegroup CLUSTER/GROUP",
		Aliases: nodeGroupAliases,
		Short:   "Delete a group of workers",
		Long:    "Say what deleting the group does, ask, drain and delete its machines, and wait until they have gone.",
		Example: "  omnebula delete nodegroup web/gpu",
	}
	change := addWaitFlags(cmd, true)
	ignoreNotFound := cmd.Flags().Bool("ignore-not-found", false, "succeed if there is no such cluster or group")
	return runOn(cmd, aGroup, change.target, func(subject subject) error {
		err := change.run(cmd, func(ctx context.Context, s *session) (*lifecycle.Plan, error) {
			return s.PlanDeleteNodeGroup(ctx, s.ref(subject.cluster), subject.group)
		})
		if *ignoreNotFound && lifecycle.ReasonOf(err) == lifecycle.NotFound {
			return nil
		}
		return err
	})
}
