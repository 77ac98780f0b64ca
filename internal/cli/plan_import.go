package cli

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/omnistrate"
)

func newPlanImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import SPEC.yaml|-",
		Short: "Convert an Omnistrate plan spec to a ServicePlan",
		Long: `Print a ServicePlan for an Omnistrate plan spec. What was left out, and what will not work outside Omnistrate,
is listed on standard error by line. Read that list before you apply the plan: a version cannot be changed.

Exit code: 0 converted, 1 the spec is invalid or the printed plan needs edits, 2 could not read it.`,
		Example: "  omnebula plan import spec.yaml --dns-domain db.example.com > plan.yaml",
	}
	var options omnistrate.Options
	flags, placement := cmd.Flags(), &options.Placement
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the plan's namespace, which is that of its Clusters")
	flags.StringVar(&options.Offering, "offering", "", "the name under which tenants order (default: made from the spec's name)")
	flags.StringVar(&options.Version, "version", "1", "the plan's version")
	selector := flags.String("cluster-selector", "", "the labels of the Clusters that instances share (default: offering=NAME)")
	flags.StringVar(&placement.DNSDomain, "dns-domain", "", "the domain behind $sys.network.externalClusterEndpoint")
	flags.StringVar(&placement.StorageClass, "storage-class", "", "the value of $sys.storage.className")
	flags.StringVar((*string)(&placement.Region), "region", "", "the value of $sys.deploymentCell.region")
	flags.StringVar((*string)(&placement.NodeGroup.InstanceType), "instance-type", "", "the value of $sys.compute.node.instanceType")

	usage := func(cmd *cobra.Command, err error) error { return exitError{exitTrouble, usageError(cmd, err)} }
	cmd.SetFlagErrorFunc(usage)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) != 1 {
			return usage(cmd, errors.New("name one file, or - for standard input"))
		}
		if flags.Changed("cluster-selector") {
			if placement.ClusterSelector, err = metav1.ParseToLabelSelector(*selector); err != nil {
				return usage(cmd, fmt.Errorf("--cluster-selector: %w", err))
			}
		}
		if err = importPlan(cmd, args[0], options); errors.Is(err, errAnswerIsNo) {
			cmd.SilenceErrors = true
			return exitError{exitNo, err}
		} else if err != nil {
			return exitError{exitTrouble, err}
		}
		return nil
	}
	return cmd
}

func importPlan(cmd *cobra.Command, path string, options omnistrate.Options) error {
	documents, err := readDocuments(cmd, []string{path})
	if err != nil {
		return err
	}
	if len(documents) != 1 {
		return fmt.Errorf("%s has %s, and a spec is one", path, english.Plural(len(documents), "YAML document", ""))
	}
	plan, problems := omnistrate.Convert(cmd.Context(), documents[0], options)
	if plan != nil {
		data, err := yaml.Marshal(plan)
		if err != nil {
			return err
		}
		if err := printf(cmd, "%s", data); err != nil {
			return err
		}
	}
	return printProblems(cmd, problems)
}
