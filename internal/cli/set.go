package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

func newSet() *cobra.Command {
	cmd := group("set", "Change a cluster's description", newSetDescription())
	cmd.SuggestFor = []string{"edit", "annotate"}
	return cmd
}

func newSetDescription() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "description CLUSTER TEXT",
		Short:   "Replace a cluster's description; an empty text removes it",
		Example: "  omnebula set description web \"The shop's front end. Ask Kim before an upgrade.\"\n  omnebula set description web \"\"",
	}
	change := &changeFlags{target: addTargetFlags(cmd), dryRun: addDryRunFlag(cmd), format: addOutputFlag(cmd, yamlOutput), yes: new(bool)}
	cmd.ValidArgsFunction = change.target.completeSubject(aCluster)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 2 {
			return usageError(cmd, errors.New("name one cluster, and give its description in quotes"))
		}
		subject, err := aCluster.parse(args[0])
		if err != nil {
			return usageError(cmd, err)
		}
		return change.run(cmd, func(ctx context.Context, s *session) (*lifecycle.Plan, error) {
			return s.PlanDescribe(ctx, s.ref(subject.cluster), lifecycle.DescribeRequest{Description: args[1]})
		})
	}
	return cmd
}
