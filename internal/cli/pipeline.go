package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
)

// The exit codes of validate, render and diff, which are those of diff(1).
const (
	exitNo      = 1
	exitTrouble = 2
)

// errAnswerIsNo ends a command that has said all there is to say, and whose answer is "invalid" or "differs".
var errAnswerIsNo = errors.New("the answer is no")

// manifestFlags are the flags of a command that reads manifests.
type manifestFlags struct {
	paths   []string
	options offline.Options
}

// pipelineCommand makes a command read manifests, and end with exitTrouble on any error but errAnswerIsNo.
func pipelineCommand(cmd *cobra.Command, forTemplate bool, run func(*manifestFlags) error) *cobra.Command {
	flags := &manifestFlags{options: offline.Options{ForTemplate: forTemplate}}
	cmd.Flags().StringArrayVarP(&flags.paths, "filename", "f", nil, "a file, a directory (read to any depth), or - for standard input; can be repeated")
	cmd.Flags().StringVarP(&flags.options.Namespace, "namespace", "n", "default", "the namespace of objects that name none")
	if forTemplate {
		cmd.Flags().StringVar(&flags.options.Cluster, "cluster", "", "only this Cluster, as NAME or NAMESPACE/NAME")
	}
	usage := func(cmd *cobra.Command, err error) error { return exitError{exitTrouble, usageError(cmd, err)} }
	cmd.SetFlagErrorFunc(usage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 || len(flags.paths) == 0 {
			return usage(cmd, errors.New("name each file or directory with -f"))
		}
		err := run(flags)
		if errors.Is(err, errAnswerIsNo) {
			cmd.SilenceErrors = true
			return exitError{exitNo, err}
		}
		if err != nil {
			return exitError{exitTrouble, err}
		}
		return nil
	}
	return cmd
}

// load reads and checks the manifests, and prints their problems. It returns ifInvalid if any is an error.
func (f *manifestFlags) load(cmd *cobra.Command, ifInvalid error) (*offline.Manifests, error) {
	documents, problems := manifest.Read(f.paths, cmd.InOrStdin())
	if slices.ContainsFunc(problems, func(p manifest.Problem) bool { return p.Position.Line == 0 }) {
		return nil, problems.Err()
	}
	if len(documents)+len(problems) == 0 {
		return nil, fmt.Errorf("there are no manifests in %s", strings.Join(f.paths, ", "))
	}
	f.options.Incomplete = len(problems) > 0
	manifests, err := offline.Load(cmd.Context(), documents, f.options)
	if err != nil {
		return nil, err
	}
	if problems = append(problems, manifests.Problems...).Sorted(); len(problems) > 0 {
		cmd.PrintErrln(problems)
	}
	if count := len(problems.Errors()); count > 0 {
		cmd.PrintErrln("Found " + english.Plural(count, "error", "") + ".")
		return nil, ifInvalid
	}
	if f.options.ForTemplate && len(manifests.Clusters) == 0 {
		return nil, fmt.Errorf("the manifests have no Cluster %swith an OmniControlPlane", strings.TrimLeft(f.options.Cluster+" ", " "))
	}
	return manifests, nil
}

func newValidate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f FILE|DIR|-",
		Short: "Check manifests, with no cluster and no Omni",
		Long: `Check Omnebula's and Cluster API's objects, the references between them, every patch, and each cluster's
Omni template. Problems are printed as file:line: cause.

Exit code: 0 valid, 1 invalid, 2 could not check.`,
		Example: "  omnebula validate -f clusters/prod\n  kubectl kustomize clusters/prod | omnebula validate -f -",
	}
	return pipelineCommand(cmd, false, func(flags *manifestFlags) error {
		manifests, err := flags.load(cmd, errAnswerIsNo)
		if err != nil {
			return err
		}
		return printf(cmd, "Valid: checked %s and %s; skipped %s of other kinds.\n", english.Plural(manifests.Checked, "object", ""),
			english.Plural(len(manifests.Clusters), "Omni template", ""), english.Plural(manifests.Skipped, "document", ""))
	})
}

func newRender() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render -f FILE|DIR|-",
		Short: "Print a cluster's Omni template, with no cluster and no Omni",
		Long: `Print the Omni template that the control plane would write. Machines that have yet to be made or chosen
get placeholder IDs, and what comes from a Secret is hidden.

Exit code: 0 printed, 1 invalid, 2 could not render.`,
		Example: "  omnebula render -f prod.yaml",
	}
	showSecrets := addShowSecretsFlag(cmd)
	return pipelineCommand(cmd, true, func(flags *manifestFlags) error {
		manifests, err := flags.load(cmd, errAnswerIsNo)
		if err != nil {
			return err
		}
		if len(manifests.Clusters) > 1 {
			var names []string
			for _, cluster := range manifests.Clusters {
				names = append(names, cluster.Name)
			}
			return fmt.Errorf("a template holds one cluster; choose %s with --cluster", english.WordSeries(names, "or"))
		}
		template, err := manifests.Clusters[0].Render(*showSecrets)
		if err != nil {
			return err
		}
		return printf(cmd, "%s", template)
	})
}

func addShowSecretsFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("show-secrets", false, "print content that comes, or may have come, from a Secret")
}
