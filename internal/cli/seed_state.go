package cli

import (
	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/statedir"
)

// addStateDirFlag adds --state-dir to a command and those below it, and returns the function that finds the folder.
func addStateDirFlag(cmd *cobra.Command) func() (statedir.Root, error) {
	dir := cmd.PersistentFlags().String("state-dir", "", "the folder for seeds and unfinished work (default $"+statedir.Variable+", else ~/.local/state/omnebula)")
	cobra.CheckErr(cmd.MarkPersistentFlagDirname("state-dir"))
	return func() (statedir.Root, error) { return statedir.Find(*dir) }
}
