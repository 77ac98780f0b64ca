package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/up"
)

const defaultWait = 30 * time.Minute

// changeFlags are those of every command that changes a cluster.
type changeFlags struct {
	target  *targetFlags
	dryRun  *bool
	yes     *bool
	wait    bool
	timeout *time.Duration
	format  *outputFormat
}

// addChangeFlags is for a change that leaves something to print with -o.
func addChangeFlags(cmd *cobra.Command) *changeFlags {
	f := addWaitFlags(cmd, false)
	f.format = addOutputFlag(cmd, yamlOutput)
	return f
}

func addWaitFlags(cmd *cobra.Command, wait bool) *changeFlags {
	f := &changeFlags{
		target: addTargetFlags(cmd), dryRun: addDryRunFlag(cmd), yes: addYesFlag(cmd),
		timeout: addTimeoutFlag(cmd, defaultWait, "how long --wait waits"), format: new(textOutput),
	}
	cmd.Flags().BoolVar(&f.wait, "wait", wait, "show the progress until the change is complete")
	cmd.Flags().SetNormalizeFunc(otherSpellings)
	return f
}

// otherSpellings accepts what fingers that are used to clusterctl and kubectl type.
func otherSpellings(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(cmp.Or(map[string]string{"flavor": "flavour", "replicas": "count", "kubernetes-version": "kubernetes"}[name], name))
}

type planFunc func(context.Context, *session) (*lifecycle.Plan, error)

// run plans a change and says what it is. Unless this is a dry run, it then asks if need be, applies it, and waits.
func (f *changeFlags) run(cmd *cobra.Command, makePlan planFunc) error {
	s, err := f.target.connect()
	if err != nil {
		return err
	}
	plan, err := within(cmd.Context(), managementClusterTimeout, func(ctx context.Context) (*lifecycle.Plan, error) { return makePlan(ctx, s) })
	if err != nil {
		return err
	}
	printPlan(cmd, plan)
	if *f.dryRun {
		return printDryRun(cmd, plan.Manifests, *f.format)
	}
	if err := f.apply(cmd, s, plan); err != nil {
		return err
	}
	if f.wait {
		err = s.await(cmd, plan, *f.timeout)
	} else if !plan.Unchanged && cmd.Flag("wait") != nil {
		cmd.PrintErrf("Started. Follow it with: %s\n", s.commandLine("show", plan.Cluster.Name))
	}
	if err != nil || !f.format.isData() {
		return err
	}
	cluster, err := s.show(cmd.Context(), plan.Cluster, managementClusterTimeout)
	if err != nil {
		return err
	}
	return printData(cmd, *f.format, cluster)
}

func printPlan(cmd *cobra.Command, plan *lifecycle.Plan) {
	color := wantsColor(cmd.ErrOrStderr())
	cmd.PrintErrln(bold.paint(plan.Summary, color))
	for _, effect := range plan.Effects {
		cmd.PrintErrln("  - " + printable(effect))
	}
	for _, warning := range plan.Warnings {
		cmd.PrintErrln(yellow.paint("Warning:", color), printable(warning))
	}
}

func (f *changeFlags) apply(cmd *cobra.Command, s *session, plan *lifecycle.Plan) error {
	if plan.Destructive && !plan.Unchanged {
		if err := confirm(cmd, *f.yes, "Go ahead?"); err != nil {
			return err
		}
	}
	_, err := within(cmd.Context(), managementClusterTimeout, func(ctx context.Context) (struct{}, error) { return struct{}{}, s.Apply(ctx, plan) })
	if err != nil && lifecycle.ReasonOf(err) == "" {
		return fmt.Errorf("%w\nThe change may have been made all the same. Look with: %s", err, s.commandLine("show", plan.Cluster.Name))
	}
	return err
}

func (s *session) show(ctx context.Context, ref lifecycle.Ref, limit time.Duration) (*clusterstate.Detail, error) {
	return within(ctx, limit, func(ctx context.Context) (*clusterstate.Detail, error) { return s.Show(ctx, ref) })
}

// await shows the progress of a plan that has been applied, until it is complete.
func (s *session) await(cmd *cobra.Command, plan *lifecycle.Plan, limit time.Duration) error {
	ctx, cancel := withTimeout(cmd.Context(), limit)
	defer cancel()
	printer := newPhasePrinter(cmd.ErrOrStderr())
	printer.waitLabel = ""
	printer.Begin(up.Phase("Cluster " + printable(plan.Cluster.Name)))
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
