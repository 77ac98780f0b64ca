package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/seedvm"
)

func newAgent() *cobra.Command {
	cmd := &cobra.Command{Use: "agent --dir FOLDER", Short: "Do the work of a seed VM, whose start script calls this", Args: cobra.NoArgs, Hidden: true}
	dir := cmd.Flags().String("dir", "", "the folder that outlives a reboot")
	cobra.CheckErr(cmd.MarkFlagRequired("dir"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := filepath.Abs(*dir)
		if err != nil {
			return err
		}
		// The programs that the seed runs have no use for the context or the token.
		variables := map[string]string{}
		for _, entry := range os.Environ() {
			name, value, _ := strings.Cut(entry, "=")
			if variables[name] = value; strings.HasPrefix(name, "OMNEBULA_SEED_") || name == "ONEGATE_TOKEN" {
				if err := os.Unsetenv(name); err != nil {
					return err
				}
			}
		}
		return seedvm.Agent{
			Dir: dir, Variable: func(name string) string { return variables[name] }, Workflow: seedvm.LocalSeed{Dir: dir}, Log: cmd.ErrOrStderr(),
		}.Run(cmd.Context())
	}
	return cmd
}
