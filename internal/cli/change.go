package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/phrase"
)

const defaultWait = 30 * time.Minute

// changeFlags are those of every command that changes a cluster.
type changeFlags struct {
	target  *targetFlags
	dryRun  *dryRunMode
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
	if *f.dryRun == clientDryRun {
		s.Service = s.Untried()
	}
	plan, err := within(cmd.Context(), managementClusterTimeout, func(ctx context.Context) (*lifecycle.Plan, error) { return makePlan(ctx, s) })
	if err != nil {
		return blameFlag(cmd, err)
	}
	printPlan(cmd, plan)
	if f.dryRun.chosen() {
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

// blameFlag names the flag that a refusal is about, since that speaks of the request's fields.
func blameFlag(cmd *cobra.Command, err error) error {
	refusal, ok := errors.AsType[*lifecycle.Error](err)
	if !ok {
		return err
	}
	field, _, _ := strings.Cut(strings.ReplaceAll(refusal.Field, "[", "."), ".")
	name := cmp.Or(flagOfField[field], field)
	if cmd.Flag(name) == nil {
		return err
	}
	return fmt.Errorf("--%s: %w", name, err)
}

// flagOfField has the fields whose flag has another name.
var flagOfField = map[string]string{
	"publicNetwork": "public-network", "privateNetwork": "private-network", "inputs": "set", "nodeGroups": "nodegroup",
	"machines": "machine", "strays": "stray",
}

func printPlan(cmd *cobra.Command, plan *lifecycle.Plan) {
	color := wantsColor(cmd.ErrOrStderr())
	cmd.PrintErrln(bold.paint(plan.Summary, color))
	for _, effect := range plan.Effects {
		cmd.PrintErrln("  - " + phrase.Printable(effect))
	}
	for _, warning := range plan.Warnings {
		cmd.PrintErrln(yellow.paint("Warning:", color), phrase.Printable(warning))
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
