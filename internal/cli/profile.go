package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/profile"
)

func newProfile() *cobra.Command {
	return group("profile", "Build and inspect the families that clusters are made from", newProfileBuild(), newProfileList(), newProfileShow())
}

func addProfileFilesFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArrayP("filename", "f", nil, "a profile, a directory of them, or - for standard input; may be repeated")
}

func newProfileBuild() *cobra.Command {
	var namespace string
	var settings []string
	cmd := &cobra.Command{
		Use:   "build [FAMILY...] [-f FILE|DIR]",
		Short: "Print the ClusterClass and templates of shipped families or of your own profiles",
		Example: `  omnebula profile build general --set datastore=images | kubectl apply -n team-a -f -
  omnebula profile build -f profiles/ -n team-a > classes.yaml`,
		ValidArgsFunction: cobra.FixedCompletions(profile.ShippedFamilies(), cobra.ShellCompDirectiveNoFileComp),
	}
	files := addProfileFilesFlag(cmd)
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "the namespace to write into the objects (default: none)")
	cmd.Flags().StringArrayVar(&settings, "set", nil, "a site setting as NAME=VALUE, for each family that has it; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, families []string) error {
		if len(families)+len(*files) == 0 {
			return usageError(cmd, fmt.Errorf("name a shipped family (%s), or give -f", oneOf(profile.ShippedFamilies())))
		}
		profiles, err := localProfiles(cmd, families, *files)
		if err != nil {
			return err
		}
		if err := setSite(profiles, settings); err != nil {
			return err
		}
		var documents []string
		for _, p := range profiles {
			text, err := p.Manifests(cmd.Context(), namespace)
			if err != nil {
				return err
			}
			documents = append(documents, string(text))
		}
		return printf(cmd, "%s", strings.Join(documents, "---\n"))
	}
	return cmd
}

// localProfiles returns the profiles in files and the shipped ones named, in order of family.
func localProfiles(cmd *cobra.Command, families, files []string) ([]*profile.Profile, error) {
	profiles, problems := profile.Read(cmd.Context(), files, cmd.InOrStdin())
	if err := problems.Err(); err != nil {
		return nil, errors.New(printableLines(err.Error()))
	}
	if len(files) > 0 && len(profiles) == 0 {
		return nil, fmt.Errorf("there is no profile in %s", strings.Join(files, ", "))
	}
	for _, family := range families {
		if slices.ContainsFunc(profiles, func(p *profile.Profile) bool { return p.Family == family }) {
			return nil, fmt.Errorf("the family %s is given twice; a name stands for a shipped family", family)
		}
		p, err := profile.Shipped(family)
		if err != nil {
			return nil, fmt.Errorf("%w; a file of your own needs -f", err)
		}
		profiles = append(profiles, p)
	}
	slices.SortFunc(profiles, func(a, b *profile.Profile) int { return strings.Compare(a.Family, b.Family) })
	return profiles, nil
}

func setSite(profiles []*profile.Profile, settings []string) error {
	for _, setting := range settings {
		name, value, found := strings.Cut(setting, "=")
		if !found {
			return fmt.Errorf("--set takes NAME=VALUE, not %q", setting)
		}
		var refusals []error
		for _, p := range profiles {
			if err := p.SetSite(map[string]string{name: value}); err != nil {
				refusals = append(refusals, err)
			}
		}
		if len(refusals) == len(profiles) {
			return errors.Join(refusals...)
		}
	}
	return nil
}
