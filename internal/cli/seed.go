package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/omnebula/omnebula/internal/seed"
	"github.com/omnebula/omnebula/internal/shellword"
	"github.com/omnebula/omnebula/internal/statedir"
)

func newSeed() *cobra.Command {
	cmd := group("seed", "Manage the local seeds that `up --no-pivot` or an unfinished command has left")
	findRoot := addStateDirFlag(cmd)
	cmd.AddCommand(newSeedList(findRoot), newSeedEnv(findRoot), newSeedStart(findRoot), newSeedStop(findRoot), newSeedRemove(findRoot), newSeedDaemon())
	return cmd
}

// localSeed is a seed in the state folder. It has the name of the cluster that it was started for.
type localSeed struct {
	types.NamespacedName
	seed.Status
	folder statedir.Folder
}

func localSeeds(findRoot func() (statedir.Root, error)) ([]localSeed, error) {
	root, err := findRoot()
	if err != nil {
		return nil, err
	}
	clusters, err := root.Clusters()
	if err != nil {
		return nil, err
	}
	var seeds []localSeed
	for _, cluster := range clusters {
		s := localSeed{NamespacedName: cluster}
		if s.folder, err = root.Cluster(cluster.Namespace, cluster.Name); err != nil {
			return nil, err
		}
		if s.Status, err = seed.Inspect(s.folder.Seed()); err != nil {
			return nil, err
		}
		if s.Exists {
			seeds = append(seeds, s)
		}
	}
	return seeds, nil
}

// pickSeed takes an empty namespace or name for any, as long as that leaves one seed.
func pickSeed(seeds []localSeed, namespace, name string) (localSeed, error) {
	seeds = slices.DeleteFunc(seeds, func(s localSeed) bool {
		return cmp.Or(namespace, s.Namespace) != s.Namespace || cmp.Or(name, s.Name) != s.Name
	})
	switch len(seeds) {
	case 0:
		return localSeed{}, errors.New("there is no such seed: see `omnebula seed list`")
	case 1:
		return seeds[0], nil
	}
	var choices []string
	for _, s := range seeds {
		choices = append(choices, fmt.Sprintf("`%s -n %s`", s.Name, s.Namespace))
	}
	return localSeed{}, fmt.Errorf("name one seed: %s", strings.Join(choices, " or "))
}

// seedCommand makes a command that acts on one seed.
func seedCommand(findRoot func() (statedir.Root, error), verb, short string, run func(*cobra.Command, localSeed) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " [CLUSTER]", Short: short, Args: cobra.MaximumNArgs(1),
		Long: short + ".\n\nA seed is named by the cluster that it was started for. A lone seed needs no name.",
	}
	namespace := cmd.Flags().StringP("namespace", "n", "", "the cluster's namespace")
	cmd.ValidArgsFunction = func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		seeds, _ := localSeeds(findRoot)
		for _, s := range seeds {
			names = append(names, s.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		seeds, err := localSeeds(findRoot)
		if err != nil {
			return err
		}
		s, err := pickSeed(seeds, *namespace, cmp.Or(args...))
		if err != nil {
			return err
		}
		return run(cmd, s)
	}
	return cmd
}

// alone keeps a command off a seed that another is using.
func alone(run func(*cobra.Command, localSeed) error) func(*cobra.Command, localSeed) error {
	return func(cmd *cobra.Command, s localSeed) error {
		lock, err := s.folder.Lock()
		if err != nil {
			return err
		}
		err = run(cmd, s)
		return errors.Join(err, lock.Release())
	}
}

func newSeedEnv(findRoot func() (statedir.Root, error)) *cobra.Command {
	cmd := seedCommand(findRoot, "env", "Print the shell export that leads kubectl to a seed", func(cmd *cobra.Command, s localSeed) error {
		if !s.Running {
			return fmt.Errorf("the seed is stopped: run `omnebula seed start %s -n %s`", s.Name, s.Namespace)
		}
		return printf(cmd, "export KUBECONFIG=%s\n", shellword.Quote(s.Target.Kubeconfig))
	})
	cmd.Example = `  eval "$(omnebula seed env prod)"`
	return cmd
}

func newSeedStart(findRoot func() (statedir.Root, error)) *cobra.Command {
	return seedCommand(findRoot, "start", "Start a seed from its data, after a stop, a crash or a reboot", alone(func(cmd *cobra.Command, s localSeed) error {
		printer := newPhasePrinter(cmd.ErrOrStderr())
		printer.Begin("Start the seed")
		_, err := seed.Start(cmd.Context(), seed.Options{Dir: s.folder.Seed()}, printer.Waiting)
		if printer.End(err); err != nil {
			return err
		}
		return printf(cmd, "The seed of %s is running.\n", s.NamespacedName)
	}))
}

func newSeedStop(findRoot func() (statedir.Root, error)) *cobra.Command {
	return seedCommand(findRoot, "stop", "Stop a seed and keep its data; its clusters run on, unmanaged", alone(func(cmd *cobra.Command, s localSeed) error {
		if err := seed.Stop(cmd.Context(), s.folder.Seed()); err != nil {
			return err
		}
		return printf(cmd, "The seed of %s is stopped.\n", s.NamespacedName)
	}))
}

func newSeedDaemon() *cobra.Command {
	cmd := &cobra.Command{Use: "daemon", Short: "Be a seed; omnebula starts this", Hidden: true, Args: cobra.NoArgs}
	dir := cmd.Flags().String("dir", "", "the seed's folder")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return seed.Serve(cmd.Context(), *dir) }
	return cmd
}
