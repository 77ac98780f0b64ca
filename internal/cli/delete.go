package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/seedvm"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/teardown"
	"github.com/omnebula/omnebula/internal/up"
)

func newDelete() *cobra.Command {
	return group("delete", "Delete a cluster or a group of workers, and wait until it has gone", newDeleteCluster(), newDeleteNodeGroup())
}

type deleteFlags struct {
	*changeFlags
	abort, ignoreNotFound bool
	findRoot              func() (statedir.Root, error)
	printer               *phasePrinter
}

func newDeleteCluster() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cluster NAME",
		Short: "Delete a cluster, also one that manages itself",
		Long: `Say what deleting the cluster does, ask, delete it, and wait until nothing of it is left.

A cluster that manages itself is first moved to a seed on this machine, which is removed at the end.
After an interruption, run the same command again.

Without --kubeconfig and --context, the cluster is looked for where "omnebula up" left it, and in kubectl's
current context. With --wait=false, only the latter is asked.`,
		Example: "  omnebula delete cluster prod\n  omnebula delete cluster prod -n team --kubeconfig prod.kubeconfig --yes",
	}
	f := deleteFlags{changeFlags: addWaitFlags(cmd, true), findRoot: addStateDirFlag(cmd)}
	installFlags := addInstallFlags(cmd)
	cmd.Flag("kubeconfig").Usage = "the management cluster's kubeconfig"
	cmd.Flags().BoolVar(&f.abort, "abort", false, "keep a cluster whose move to the seed was interrupted")
	cmd.Flags().BoolVar(&f.ignoreNotFound, "ignore-not-found", false, "succeed if there is no such cluster")
	return runOn(cmd, aCluster, f.target, func(subject subject) error {
		if f.abort && (f.dryRun.chosen() || !f.wait) {
			return usageError(cmd, errors.New("--abort goes with neither --dry-run nor --wait=false"))
		}
		if !f.wait {
			return f.begin(cmd, subject.cluster)
		}
		f.printer = newPhasePrinter(cmd.ErrOrStderr())
		options, err := f.options(subject.cluster)
		if err == nil {
			options.Install, err = installFlags.load(cmd)
		}
		if err != nil {
			return err
		}
		lock, err := options.Folder.Lock()
		if err != nil {
			return err
		}
		err = f.run(cmd, options)
		return errors.Join(err, lock.Release())
	})
}

// begin only asks the management cluster to delete. That is refused for a cluster that manages itself.
func (f *deleteFlags) begin(cmd *cobra.Command, cluster string) error {
	err := f.changeFlags.run(cmd, func(ctx context.Context, s *session) (*lifecycle.Plan, error) {
		return s.PlanDeleteCluster(ctx, s.ref(cluster))
	})
	if f.ignoreNotFound && lifecycle.ReasonOf(err) == lifecycle.NotFound {
		return nil
	}
	return err
}

func (f *deleteFlags) options(name string) (o teardown.Options, err error) {
	o = teardown.Options{
		Cluster: types.NamespacedName{Name: name}, Target: f.target.Target, ForgetCluster: up.Forget, Untried: *f.dryRun == clientDryRun,
		Waiting: f.printer.Waiting, Note: f.printer.Note,
		Step: func(step string) {
			f.printer.End(nil)
			f.printer.Begin(up.Phase(step))
		},
	}
	if o.Cluster.Namespace, err = f.target.chosenNamespace(); err != nil {
		return o, err
	}
	root, err := f.findRoot()
	if err != nil {
		return o, err
	}
	o.Folder, err = root.Cluster(o.Cluster.Namespace, name)
	o.SavedKubeconfig = up.Kubeconfig(o.Folder)
	return o, err
}

func (f *deleteFlags) run(cmd *cobra.Command, o teardown.Options) error {
	if unfinished, err := up.Unfinished(o.Folder); err != nil {
		return err
	} else if unfinished {
		return fmt.Errorf("`omnebula up` has not finished cluster %s: run it again, or with --abort", o.Cluster)
	}
	if hasVM, err := seedvm.Exists(o.Folder); err != nil {
		return err
	} else if hasVM {
		return fmt.Errorf("cluster %s still has a seed VM: run `omnebula up` again without --keep-seed, or with --abort", o.Cluster)
	}
	if f.abort {
		if err := f.bounded(cmd, func(ctx context.Context) error { return teardown.Abort(ctx, o) }); err != nil {
			return err
		}
		return printf(cmd, "Cluster %s stays.\n", o.Cluster)
	}
	deletion, err := teardown.Prepare(cmd.Context(), o)
	f.printer.End(err)
	if errors.Is(err, teardown.ErrNotFound) && f.ignoreNotFound {
		return nil
	} else if err != nil {
		return err
	}
	cmd.PrintErrln(printableLines(strings.Join(deletion.Description, "\n")))
	if f.dryRun.chosen() {
		return printDryRun(cmd, "", textOutput)
	}
	if err := confirm(cmd, *f.yes, fmt.Sprintf("Delete cluster %s?", o.Cluster)); err != nil {
		return err
	}
	if err := f.bounded(cmd, deletion.Run); errors.Is(err, errTimedOut) || err != nil && cmd.Context().Err() != nil {
		return fmt.Errorf("%w\nA deletion that has begun goes on. Run the same command to see it through", err)
	} else if err != nil {
		return err
	}
	return printf(cmd, "Cluster %s is deleted.\n", o.Cluster)
}

func (f *deleteFlags) bounded(cmd *cobra.Command, run func(context.Context) error) (err error) {
	defer func() { f.printer.End(err) }()
	ctx, cancel := withTimeout(cmd.Context(), *f.timeout)
	defer cancel()
	return run(ctx)
}
