package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/statedir"
)

// seedRow is an entry of `seed list -o json`.
type seedRow struct {
	Namespace  string `json:"namespace"`
	Cluster    string `json:"cluster"`
	State      string `json:"state"`
	Folder     string `json:"folder"`
	Kubeconfig string `json:"kubeconfig"`
	Logs       string `json:"logs"`
}

func newSeedList(findRoot func() (statedir.Root, error)) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List this user's local seeds", Args: cobra.NoArgs}
	format := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		seeds, err := localSeeds(findRoot)
		if err != nil {
			return err
		}
		rows := []seedRow{}
		for _, s := range seeds {
			state := "Stopped"
			if s.Running {
				state = "Running"
			}
			rows = append(rows, seedRow{s.Namespace, s.Name, state, s.folder.Seed(), s.Target.Kubeconfig, s.Logs})
		}
		switch {
		case *format == jsonOutput:
			return printJSON(cmd, rows)
		case len(rows) == 0:
			cmd.PrintErrln("There is no seed.")
			return nil
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
		_, _ = fmt.Fprintln(table, "NAMESPACE\tCLUSTER\tSTATE\tFOLDER") // Flush reports a failed write.
		for _, row := range rows {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", row.Namespace, row.Cluster, row.State, row.Folder)
		}
		return table.Flush()
	}
	return cmd
}
