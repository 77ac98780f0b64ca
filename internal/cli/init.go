package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/scaffold"
	"github.com/omnebula/omnebula/internal/shellword"
)

type initFlags struct {
	path, flavor, namespace string
	force                   bool
}

func newInit() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init [NAME]",
		Short: "Write a cluster's manifests, and its Secrets apart from them",
		Long: `Write cluster.yaml from a shipped template, and its Secrets to cluster.secrets.yaml, which only you can read.

Each value comes from its flag, else from the template's variable in the environment, else from a question.
Without a terminal nothing is asked, and whatever is missing is listed.`,
		Example: "  omnebula init\n  omnebula init prod --flavor router --control-plane-machine-count 3 --one-auth-file ~/.one/one_auth",
		Args:    cobra.MaximumNArgs(1),
		RunE:    flags.run,
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&flags.path, "filename", "f", "cluster.yaml", "the file to write")
	cmd.Flags().StringVar(&flags.flavor, "flavor", scaffold.DefaultFlavor, "the template: "+strings.Join(scaffold.Flavors, ", "))
	cmd.Flags().StringVarP(&flags.namespace, "namespace", "n", "", "the namespace to write into the objects")
	cmd.Flags().BoolVar(&flags.force, "force", false, "replace files that exist")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("flavor", cobra.FixedCompletions(scaffold.Flavors, cobra.ShellCompDirectiveNoFileComp)))
	for _, v := range scaffold.Variables {
		switch {
		case isReadFromFile(v):
			cmd.Flags().String(initFlagName(v), "", fmt.Sprintf("a `file` that holds: %s ($%s)", v.Meaning, v.Name))
		case v.Name != scaffold.ClusterName:
			cmd.Flags().String(initFlagName(v), "", fmt.Sprintf("%s ($%s)", v.Meaning, v.Name))
		}
	}
	return cmd
}

// isReadFromFile holds for secrets because every user of a machine can see a command's arguments.
func isReadFromFile(v scaffold.Variable) bool {
	return v.Kind == scaffold.Secret || v.Kind == scaffold.CA
}

func initFlagName(v scaffold.Variable) string {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSuffix(v.Name, "_BASE64")), "_", "-")
	if isReadFromFile(v) {
		return name + "-file"
	}
	return name
}

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	if f.path == "" || f.path == manifest.Stdin {
		return usageError(cmd, errors.New("-f must name a file, since the Secrets go into a second one beside it"))
	}
	flavor, err := scaffold.LoadFlavor(f.flavor)
	if err != nil {
		return err
	}
	if f.namespace, err = (scaffold.Variable{Kind: scaffold.Name}).Clean(f.namespace); err != nil {
		return fmt.Errorf("--namespace: %w", err)
	}
	if err := scaffold.CheckTarget(f.path, f.force); err != nil {
		return err
	}
	values, open, err := givenValues(cmd, args, flavor)
	if err != nil {
		return err
	}
	if err := askOrList(cmd, open, values); err != nil {
		return err
	}
	files, err := flavor.Render(cmd.Context(), values, f.namespace)
	if err != nil {
		return err
	}
	if err := files.Write(f.path, f.force); err != nil {
		return err
	}
	return printf(cmd, "Wrote %s, and its Secrets to %s; keep that one out of version control.\nLook it over, then make the cluster:\n\n  omnebula up -f %s\n",
		f.path, scaffold.SecretsPath(f.path), shellword.Quote(f.path))
}

// givenValues returns what flags and the environment say, and the required variables that they leave open.
func givenValues(cmd *cobra.Command, args []string, flavor *scaffold.Flavor) (values map[string]string, open []scaffold.Variable, _ error) {
	values = map[string]string{}
	var problems []error
	for _, v := range scaffold.Variables {
		if !flavor.Uses(v) {
			if cmd.Flags().Changed(initFlagName(v)) {
				problems = append(problems, fmt.Errorf("--%s has no effect in the flavor %s", initFlagName(v), flavor.Name))
			}
			continue
		}
		value, source, err := givenValue(cmd, args, v)
		if err == nil {
			values[v.Name], err = v.Clean(value)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", source, err))
		} else if values[v.Name] == "" && flavor.Requires(v) {
			open = append(open, v)
		}
	}
	return values, open, errors.Join(problems...)
}

func givenValue(cmd *cobra.Command, args []string, v scaffold.Variable) (value, source string, err error) {
	switch flag := cmd.Flags().Lookup(initFlagName(v)); {
	case v.Name == scaffold.ClusterName && len(args) > 0:
		return args[0], "NAME", nil
	case flag != nil && flag.Changed && isReadFromFile(v):
		value, err = readValueFile(flag.Value.String())
		return value, "--" + flag.Name, err
	case flag != nil && flag.Changed:
		return flag.Value.String(), "--" + flag.Name, nil
	case v.Name == oneAuthVariable:
		value, err = oneAuthFromEnvironment()
		return value, v.Name, err
	default:
		return os.Getenv(v.Name), v.Name, nil
	}
}

// askOrList asks for the open variables on a terminal, and elsewhere fails with those that have no suggestion.
func askOrList(cmd *cobra.Command, open []scaffold.Variable, values map[string]string) error {
	if in, asks := questionTerminal(cmd); asks && len(open) > 0 {
		return askForValues(cmd.Context(), in, cmd.ErrOrStderr(), open, values)
	}
	var missing []string
	for _, v := range open {
		if values[v.Name] = v.Suggested; values[v.Name] == "" {
			missing = append(missing, fmt.Sprintf("%s or --%s: %s", v.Name, initFlagName(v), v.Meaning))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("there is no terminal to ask on, and these are not set:\n  %s", strings.Join(missing, "\n  "))
	}
	return nil
}
