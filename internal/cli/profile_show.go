package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/profile"
)

// familySource is where `profile list` and `profile show` look: in the management cluster, unless told otherwise.
type familySource struct {
	target  *targetFlags
	files   *[]string
	shipped *bool
}

func addFamilySourceFlags(cmd *cobra.Command) familySource {
	source := familySource{target: addTargetFlags(cmd), files: addProfileFilesFlag(cmd)}
	source.shipped = cmd.Flags().Bool("shipped", false, "look at the families that come with Omnebula, not at the management cluster")
	cmd.MarkFlagsMutuallyExclusive("shipped", "filename")
	return source
}

func (s familySource) isLocal() bool { return *s.shipped || len(*s.files) > 0 }

func (s familySource) local(cmd *cobra.Command) ([]lifecycle.Family, error) {
	var names []string
	if *s.shipped {
		names = profile.ShippedFamilies()
	}
	profiles, err := localProfiles(cmd, names, *s.files)
	families := make([]lifecycle.Family, len(profiles))
	for i, p := range profiles {
		families[i] = lifecycle.Family{Name: p.Family, Offering: p.Offering()}
	}
	return families, err
}

func (s familySource) connect() (*lifecycle.Service, string, error) {
	config, err := s.target.RESTConfig()
	if err != nil {
		return nil, "", fmt.Errorf("%w\n--shipped and -f need no management cluster", err)
	}
	namespace, err := s.target.chosenNamespace()
	if err != nil {
		return nil, "", err
	}
	service, err := lifecycle.New(config)
	return service, namespace, err
}

func (s familySource) list(cmd *cobra.Command) ([]lifecycle.Family, error) {
	if s.isLocal() {
		return s.local(cmd)
	}
	service, namespace, err := s.connect()
	if err != nil {
		return nil, err
	}
	families, err := service.Families(cmd.Context(), namespace)
	if err == nil && len(families) == 0 {
		cmd.PrintErrf("There is no family in %s. An administrator adds one with `omnebula profile build`.\n", placeOf(namespace))
	}
	return families, err
}

func (s familySource) find(cmd *cobra.Command, name string) (lifecycle.Family, error) {
	if !s.isLocal() {
		service, namespace, err := s.connect()
		if err != nil {
			return lifecycle.Family{}, err
		}
		return service.Family(cmd.Context(), namespace, name)
	}
	families, err := s.local(cmd)
	if err != nil {
		return lifecycle.Family{}, err
	}
	var names []string
	for _, family := range families {
		if family.Name == name {
			return family, nil
		}
		names = append(names, family.Name)
	}
	return lifecycle.Family{}, fmt.Errorf("there is no family %q; valid: %s", name, strings.Join(names, ", "))
}

func newProfileList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the families, with their versions and flavours", Args: cobra.NoArgs}
	source := addFamilySourceFlags(cmd)
	source.target.withAllNamespaces(cmd)
	format := addOutputFlag(cmd, wideOutput, yamlOutput)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		families, err := source.list(cmd)
		switch {
		case err != nil:
			return err
		case format.isData():
			return printData(cmd, *format, map[string][]lifecycle.Family{"items": append([]lifecycle.Family{}, families...)})
		case len(families) == 0:
			return nil
		}
		columns := familyColumns
		if !source.target.allNamespaces {
			columns = slices.DeleteFunc(slices.Clone(columns), func(c column[lifecycle.Family]) bool { return c.title == "NAMESPACE" })
		}
		return printf(cmd, "%s", renderTable(columns, families, tableLook{wide: *format == wideOutput, color: wantsColor(cmd.OutOrStdout())}))
	}
	return cmd
}

func newProfileShow() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show FAMILY",
		Short: "Show a family's versions, flavours and inputs",
		Example: `  omnebula profile show general
  omnebula profile show general --source > profiles/mine.yaml`,
		Args: cobra.ExactArgs(1),
	}
	source := addFamilySourceFlags(cmd)
	format := addOutputFlag(cmd, yamlOutput)
	asWritten := cmd.Flags().Bool("source", false, "print the file of a shipped family, as a start for your own")
	cmd.MarkFlagsMutuallyExclusive("source", "filename")
	cmd.MarkFlagsMutuallyExclusive("source", "output")
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if *source.shipped = *source.shipped || *asWritten; len(args) == 0 {
			families, _ := source.list(cmd)
			for _, family := range families {
				names = append(names, family.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *asWritten {
			text, err := profile.ShippedFile(args[0])
			if err != nil {
				return err
			}
			return printf(cmd, "%s", text)
		}
		family, err := source.find(cmd, args[0])
		switch {
		case err != nil:
			return err
		case format.isData():
			return printData(cmd, *format, family)
		}
		return printf(cmd, "%s", describeFamily(family, wantsColor(cmd.OutOrStdout())))
	}
	return cmd
}
