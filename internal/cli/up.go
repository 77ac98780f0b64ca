package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/doctor"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/scaffold"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/teardown"
	"github.com/omnebula/omnebula/internal/up"
)

// The values of --seed.
const (
	seedLocal    = "local"
	seedExisting = "kubeconfig"
	seedVM       = "vm"
)

type upFlags struct {
	paths, ignoredChecks []string
	namespace, seed      string
	existing             kube.Target
	abort, yes           bool
	options              up.Options
	install              *installFlags
	vm                   *seedVMFlags
	findRoot             func() (statedir.Root, error)
}

func newUp() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up -f FILE|DIR|-",
		Short: "Make a cluster that manages itself",
		Long: `Check the manifests, the back ends and the images, start a seed, and have it make the cluster. Then install the
providers in the cluster, move its objects there, prove that they are reconciled, and remove the seed.

cluster.secrets.yaml is read along with cluster.yaml. After an interruption or a failure, run the same command
again to carry on, or add --abort to remove what was made.`,
		Example: `  omnebula up -f cluster.yaml --write-kubeconfig prod.kubeconfig
  omnebula up -f cluster.yaml --seed kubeconfig --context management
  omnebula up -f cluster.yaml --abort`,
	}
	f := &upFlags{install: addInstallFlags(cmd), vm: addSeedVMFlags(cmd), findRoot: addStateDirFlag(cmd)}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "a file, a directory (read to any depth), or - for standard input; can be repeated")
	flags.StringVarP(&f.namespace, "namespace", "n", "", `the namespace of a Cluster that names none (default "default")`)
	flags.StringVar(&f.seed, "seed", "", "local, kubeconfig (an existing management cluster) or vm (default: that of an unfinished run, else local)")
	addKubeconfigFlags(cmd, &f.existing)
	cmd.Flag("kubeconfig").Usage = "with --seed kubeconfig, the management cluster's (default: as kubectl)"
	flags.StringVar(&f.options.KubeconfigPath, "write-kubeconfig", "", "where to write the new cluster's kubeconfig; another's file is never replaced")
	flags.BoolVar(&f.options.NoPivot, "no-pivot", false, "stop once the cluster is ready, and leave its objects in the seed")
	flags.DurationVar(&f.options.Timeout, "timeout", time.Hour, "how long to wait in all; 0 is for ever")
	flags.StringSliceVar(&f.ignoredChecks, "ignore-checks", nil, "those of the doctor's checks, such as quota, whose failure is only a warning")
	flags.BoolVar(&f.abort, "abort", false, "delete the cluster and whatever else an unfinished or --no-pivot run has made")
	flags.BoolVarP(&f.yes, "yes", "y", false, "with --abort, do not ask")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("seed", cobra.FixedCompletions([]string{seedLocal, seedExisting, seedVM}, cobra.ShellCompDirectiveNoFileComp)))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := f.checkUsage(args); err != nil {
			return usageError(cmd, err)
		}
		return f.run(cmd)
	}
	return cmd
}

func (f *upFlags) checkUsage(args []string) error {
	switch {
	case len(args) > 0 || len(f.paths) == 0:
		return errors.New("name each file or directory with -f")
	case f.seed != "" && f.seed != seedLocal && f.seed != seedExisting && f.seed != seedVM:
		return fmt.Errorf("--seed is local, kubeconfig or vm, not %q", f.seed)
	case f.seed != seedExisting && f.existing != kube.Target{}:
		return errors.New("--kubeconfig and --context go with --seed kubeconfig; the new cluster's is written by --write-kubeconfig")
	case f.options.Timeout < 0:
		return errors.New("--timeout cannot be negative")
	default:
		return nil
	}
}

func (f *upFlags) run(cmd *cobra.Command) error {
	namespace, name, err := f.load(cmd)
	if err != nil {
		return err
	}
	root, err := f.findRoot()
	if err != nil {
		return err
	}
	if f.options.Folder, err = root.Cluster(namespace, name); err != nil {
		return err
	}
	lock, err := f.options.Folder.Lock()
	if err != nil {
		return err
	}
	defer func() { _ = lock.Release() }() // The lock ends with the process in any case.
	if deleting, err := teardown.Unfinished(f.options.Folder); err != nil {
		return err
	} else if deleting {
		return fmt.Errorf("cluster %s/%s is being deleted: finish that with `omnebula delete cluster`", namespace, name)
	}
	if f.seed == "" {
		if f.options.Seed, err = up.ExistingSeed(f.options.Folder); err != nil {
			return err
		}
	}
	reporter := newPhasePrinter(cmd.ErrOrStderr())
	if inVM, err := f.needsVM(cmd); err != nil {
		return err
	} else if inVM {
		return f.runInVM(cmd, namespace+"/"+name, reporter)
	}
	if f.abort {
		return f.runAbort(cmd, namespace+"/"+name, reporter)
	}
	result, err := up.Run(cmd.Context(), f.options, reporter)
	if err != nil {
		return withWayOn(err, f.options.Folder)
	}
	return printf(cmd, "%s", describeResult(namespace+"/"+name, result, time.Now()))
}

// load fills in the options. An abort needs no more of the manifests than the Cluster's name.
func (f *upFlags) load(cmd *cobra.Command) (namespace, name string, err error) {
	documents, problems := manifest.Read(scaffold.WithSecrets(f.paths), cmd.InOrStdin())
	namespace, name, err = up.ClusterIn(documents, cmp.Or(f.namespace, "default"))
	switch {
	case problems.Err() != nil && (err != nil || !f.abort):
		return "", "", problems.Err()
	case err == nil && f.namespace != "" && f.namespace != namespace:
		return "", "", fmt.Errorf("the Cluster is in namespace %s, and --namespace says %s", namespace, f.namespace)
	}
	if input, invalid := up.Load(cmd.Context(), documents, namespace); invalid == nil {
		if f.options.Input = input; len(input.Warnings) > 0 {
			cmd.PrintErrln(input.Warnings.Sorted())
		}
	} else if err != nil || !f.abort {
		return "", "", invalid
	}
	if f.seed == seedExisting {
		f.options.Seed = &f.existing
	}
	for _, check := range f.ignoredChecks {
		f.options.IgnoredChecks = append(f.options.IgnoredChecks, doctor.Check(check))
	}
	if path := f.options.KubeconfigPath; path != "" {
		if f.options.KubeconfigPath, err = filepath.Abs(path); err != nil {
			return "", "", err
		}
	}
	f.options.Install, err = f.install.load(cmd)
	return namespace, name, err
}

func (f *upFlags) runAbort(cmd *cobra.Command, cluster string, reporter up.Reporter) error {
	started, err := up.Started(f.options.Folder)
	if err != nil {
		return err
	}
	if !started {
		return printf(cmd, "There is nothing to abort: %s knows of no run for cluster %s.\n", f.options.Folder, cluster)
	}
	if err := up.CanAbort(f.options); err != nil {
		return err
	}
	if err := confirm(cmd, f.yes, fmt.Sprintf("Delete cluster %s, with its machines and their data?", cluster)); err != nil {
		return err
	}
	if err := up.Abort(cmd.Context(), f.options, reporter); err != nil {
		return err
	}
	return printf(cmd, "Removed what was made for cluster %s.\n", cluster)
}
