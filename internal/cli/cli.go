// Package cli is the omnebula command.
package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/version"
)

// New returns the root command.
func New() *cobra.Command {
	root := group("omnebula", "Cluster API providers for Talos clusters on OpenNebula, managed by Omni",
		newInit(), newUp(), newList(), newValidate(), newRender(), newDiff(), newDoctor(), newSandbox(), newBundle(), newAdopt(), newSeed(), newAgent(), newDelete(), newPivot(), newPlan(), newVersion())
	root.SilenceUsage = true
	root.SetFlagErrorFunc(usageError)
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nsee `%s --help`", err, cmd.CommandPath())
}

// group is a command that only holds others. Left to itself, cobra answers a mistyped subcommand with help and success.
func group(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			hint := fmt.Sprintf("see `%s --help`", cmd.CommandPath())
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				hint = fmt.Sprintf("did you mean %q?", near[0])
			}
			return fmt.Errorf("%s has no command %q: %s", cmd.CommandPath(), args[0], hint)
		},
		SuggestionsMinimumDistance: 2,
	}
	cmd.AddCommand(children...)
	return cmd
}

func newVersion() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	format := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *format == jsonOutput {
			return printJSON(cmd, version.Get())
		}
		return printf(cmd, "omnebula %s\n", version.Get())
	}
	return cmd
}
