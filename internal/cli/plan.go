package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/serviceplan/preview"
)

func newPlan() *cobra.Command {
	return group("plan", "Write and try service plans, with no cluster", newPlanImport(), newPlanRender())
}

func newPlanRender() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render -f FILE|DIR|-",
		Short: "Print what an instance of a ServicePlan would consist of",
		Long: `Print the objects, Helm releases and endpoints of an instance. The files hold a ServicePlan, and may hold a
ServiceInstance that gives the parameters. Passwords, and all that is made of them, are hidden. The instance's ID
and its random numbers are samples.

Exit code: 0 printed, 1 invalid, 2 could not render.`,
		Example: "  omnebula plan render -f plan.yaml --set storageSize=50Gi\n  omnebula plan render -f plan.yaml -f instance.yaml",
	}
	settings := cmd.Flags().StringArray("set", nil, "a parameter, as KEY=VALUE, where the value is not read as YAML; can be repeated")
	return pipelineCommand(cmd, false, func(flags *manifestFlags) error {
		options := preview.Options{Namespace: flags.options.Namespace, Parameters: map[string]string{}}
		for _, setting := range *settings {
			key, value, found := strings.Cut(setting, "=")
			if !found {
				return fmt.Errorf("--set %s: write KEY=VALUE", key)
			}
			options.Parameters[key] = value
		}
		documents, err := readDocuments(cmd, flags.paths)
		if err != nil {
			return err
		}
		instance, problems, err := preview.Render(cmd.Context(), documents, options)
		if invalid := printProblems(cmd, problems); invalid != nil {
			return invalid
		}
		if err != nil {
			return err
		}
		text, err := preview.YAML(instance)
		if err != nil {
			return err
		}
		return printf(cmd, "%s", text)
	})
}

// readDocuments returns errAnswerIsNo, having said why, if the files can be opened but are not YAML within the limits.
func readDocuments(cmd *cobra.Command, paths []string) ([]manifest.Document, error) {
	documents, problems := manifest.Read(paths, cmd.InOrStdin())
	if slices.ContainsFunc(problems, func(p manifest.Problem) bool { return p.Position.Line == 0 }) {
		return nil, problems.Err()
	}
	return documents, printProblems(cmd, problems)
}

// printProblems returns errAnswerIsNo if any is an error.
func printProblems(cmd *cobra.Command, problems manifest.Problems) error {
	if len(problems) > 0 {
		cmd.PrintErrln(problems)
	}
	if count := len(problems.Sorted().Errors()); count > 0 {
		cmd.PrintErrln("Found " + english.Plural(count, "error", "") + ".")
		return errAnswerIsNo
	}
	return nil
}
