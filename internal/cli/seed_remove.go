package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/seed"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/teardown"
	"github.com/omnebula/omnebula/internal/up"
)

func newSeedRemove(findRoot func() (statedir.Root, error)) *cobra.Command {
	var yes, force *bool
	cmd := seedCommand(findRoot, "remove", "Stop a seed and delete its data, unless it holds a cluster", alone(func(cmd *cobra.Command, s localSeed) error {
		remove, question := seed.Discard, "Remove the seed of %s whatever it holds? The machines of its clusters run on, and nothing manages them."
		if !*force {
			remove, question = seed.Remove, "Remove the seed of %s, with the connections and Secrets in it?"
			if err := checkSeedIsSpare(cmd, s); err != nil {
				return err
			}
		}
		if err := confirm(cmd, *yes, fmt.Sprintf(question, s.NamespacedName)); err != nil {
			return err
		}
		if err := remove(cmd.Context(), s.folder.Seed()); err != nil {
			return err
		}
		if err := teardown.Forget(s.folder); err != nil {
			return err
		}
		return printf(cmd, "The seed of %s is removed.\n", s.NamespacedName)
	}))
	yes = addYesFlag(cmd)
	force = cmd.Flags().Bool("force", false, "remove it even if it holds the only copy of a cluster, or cannot tell")
	return cmd
}

func checkSeedIsSpare(cmd *cobra.Command, s localSeed) error {
	clusters, err := seed.Clusters(cmd.Context(), s.folder.Seed())
	making, upErr := up.Unfinished(s.folder)
	deleting, deleteErr := teardown.Unfinished(s.folder)
	switch {
	case making:
		return errors.New("`omnebula up` has not finished with this seed: run it again, or with --abort")
	case deleting:
		return errors.New("`omnebula delete cluster` has not finished with this seed: run it again")
	case len(clusters) > 0:
		return &seed.HoldsError{Clusters: clusters}
	}
	return errors.Join(err, upErr, deleteErr)
}
