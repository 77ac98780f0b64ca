package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

func newUpgrade() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade CLUSTER [--kubernetes VERSION] [--talos VERSION]",
		Short: "Upgrade a cluster's Kubernetes or Talos, or list the versions that it can go to",
		Long: `Upgrade the control plane, and then the node groups. A group that you --hold keeps its Kubernetes version until
you --release it.

With none of these flags, list the versions that the cluster can go to.`,
		Example: `  omnebula upgrade web
  omnebula upgrade web --kubernetes v1.35.0 --hold gpu --wait
  omnebula upgrade web --release gpu`,
		SuggestFor: []string{"update"},
	}
	var request lifecycle.UpgradeRequest
	change := addChangeFlags(cmd)
	cmd.Flags().StringVar(&request.Kubernetes, "kubernetes", "", "the new Kubernetes `version`")
	cmd.Flags().StringVar(&request.Talos, "talos", "", "the new Talos `version`")
	cmd.Flags().Var((*namesFlag)(&request.Hold), "hold", "a node `group` that keeps its Kubernetes version; can be repeated")
	cmd.Flags().Var((*namesFlag)(&request.Release), "release", "a node `group` that was held back, and now follows; can be repeated")
	completeUpgradeFlags(cmd, change.target)
	return runOn(cmd, aCluster, change.target, func(subject subject) error {
		// A script's empty variable must not turn an upgrade into a successful listing.
		if flags := cmd.Flags(); !flags.Changed("kubernetes") && !flags.Changed("talos") && !flags.Changed("hold") && !flags.Changed("release") {
			return printUpgradeChoices(cmd, change, subject.cluster)
		}
		return change.run(cmd, func(ctx context.Context, s *session) (*lifecycle.Plan, error) {
			return s.PlanUpgrade(ctx, s.ref(subject.cluster), request)
		})
	})
}

func printUpgradeChoices(cmd *cobra.Command, flags *changeFlags, cluster string) error {
	if flags.dryRun.chosen() || flags.wait {
		return usageError(cmd, errors.New("give --kubernetes, --talos, --hold or --release"))
	}
	s, err := flags.target.connect()
	if err != nil {
		return err
	}
	choices, err := within(cmd.Context(), managementClusterTimeout, func(ctx context.Context) (lifecycle.UpgradeChoices, error) {
		return s.UpgradeChoices(ctx, s.ref(cluster))
	})
	if err != nil {
		return err
	}
	if flags.format.isData() {
		return printData(cmd, *flags.format, choices)
	}
	page := newPage(cmd)
	page.field("Kubernetes", cmp.Or(strings.Join(choices.Kubernetes, ", "), choices.KubernetesNote, "no newer version is on offer"))
	page.field("Talos", cmp.Or(strings.Join(choices.Talos, ", "), choices.TalosNote, "no newer version is on offer"))
	page.field("Held back", strings.Join(choices.Held, ", "))
	if len(choices.Kubernetes) > 0 {
		page.field("Next", s.commandLine("upgrade", cluster, "--kubernetes", choices.Kubernetes[len(choices.Kubernetes)-1]))
	}
	return printf(cmd, "%s", page)
}
