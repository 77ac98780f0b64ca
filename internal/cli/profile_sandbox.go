package cli

import (
	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/demo"
)

func newSandboxProfiles() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "profiles [FAMILY...]",
		Short:             "Install the shipped families, or your own profiles, with connections to the sandbox's back ends",
		ValidArgsFunction: cobra.FixedCompletions(profile.ShippedFamilies(), cobra.ShellCompDirectiveNoFileComp),
	}
	files := addProfileFilesFlag(cmd)
	namespace := cmd.Flags().StringP("namespace", "n", "default", "the namespace, which is made if it is missing")
	cmd.RunE = connected(func(cmd *cobra.Command, box *sandbox.Client, families []string) error {
		if len(families)+len(*files) == 0 {
			families = profile.ShippedFamilies()
		}
		profiles, err := localProfiles(cmd, families, *files)
		if err != nil {
			return err
		}
		env, err := box.Env(cmd.Context())
		if err != nil {
			return err
		}
		return demo.InstallProfiles(cmd.Context(), env, *namespace, profiles, cmd.OutOrStdout())
	})
	return cmd
}
