// Package cli is the omnebula command.
package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/version"
)

// New returns the root command.
func New() *cobra.Command {
	root := group("omnebula", "Talos clusters on OpenNebula, managed by Omni and Cluster API")
	root.Long = `Create and run Kubernetes clusters: Talos on OpenNebula or bare metal, managed by Omni and Cluster API.

  Given a kubeconfig by your administrator?   omnebula create cluster --help
  Setting up a site?                          omnebula init --help
  Just looking, with no cloud at hand?        omnebula sandbox --help`
	addSection(root, "Clusters:",
		newCreate(), newList(), newShow(), newKubeconfig(), newTalosconfig(), newScale(), newUpgrade(), newRecover(), newSet(), newDelete(), newConsole())
	addSection(root, "What a site offers, and manifests in Git:", newProfile(), newPlan(), newValidate(), newRender(), newDiff())
	addSection(root, "Setting up and moving a management cluster:", newInit(), newDoctor(), newUp(), newPivot(), newAdopt(), newBundle(), newSeed())
	addSection(root, "Trying it out:", newSandbox())
	root.AddCommand(newAgent(), newVersion())
	root.SilenceUsage = true
	root.SetFlagErrorFunc(usageError)
	guardErrors(root)
	return root
}

// The help lists commands in the order in which a user needs them.
func init() { cobra.EnableCommandSorting = false }

func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

func usageError(cmd *cobra.Command, err error) error {
	return exitError{exitUsage, printableError{fmt.Errorf("%w\nsee `%s --help`", err, cmd.CommandPath())}}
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
			return exitError{exitUsage, fmt.Errorf("%s has no command %q: %s", cmd.CommandPath(), args[0], hint)}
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
