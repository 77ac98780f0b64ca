package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

func newScale() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scale CLUSTER/GROUP --count N",
		Short: "Change the number or the flavour of a group's machines",
		Long: `Change the number of machines in a node group, or give it another flavour. The control plane is the group
"control-plane". If machines are removed or replaced, you are asked first.`,
		Example:    "  omnebula scale web/gpu --count 5 --wait\n  omnebula scale web/control-plane --flavour ha",
		SuggestFor: []string{"resize"},
	}
	var request lifecycle.ScaleRequest
	change := addChangeFlags(cmd)
	cmd.Flags().Var(countFlag{&request.Count}, "count", "the number of machines")
	cmd.Flags().StringVar(&request.Flavour, "flavour", "", "another flavour")
	completeGroupFlags(cmd, change.target)
	return runOn(cmd, aGroup, change.target, func(subject subject) error {
		if request.Count == nil && request.Flavour == "" {
			return usageError(cmd, errors.New("give --count or --flavour"))
		}
		request.Group = subject.group
		return change.run(cmd, func(ctx context.Context, s *session) (*lifecycle.Plan, error) {
			return s.PlanScale(ctx, s.ref(subject.cluster), request)
		})
	})
}
