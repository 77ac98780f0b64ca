package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"

	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/seedvm"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/teardown"
	"github.com/omnebula/omnebula/internal/up"
)

func newDelete() *cobra.Command {
	return group("delete", "Delete something, and wait until it has gone", newDeleteCluster())
}

type deleteFlags struct {
	target                kube.Target
	namespace             string
	timeout               time.Duration
	abort, ignoreNotFound bool
	yes                   *bool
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
current context.`,
		Example: "  omnebula delete cluster prod\n  omnebula delete cluster prod -n team --kubeconfig prod.kubeconfig --yes",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usageError(cmd, errors.New("name one cluster"))
			}
			return nil
		},
	}
	f := deleteFlags{yes: addYesFlag(cmd), findRoot: addStateDirFlag(cmd)}
	installFlags := addInstallFlags(cmd)
	cmd.Flags().StringVar(&f.target.Kubeconfig, "kubeconfig", "", "the management cluster's kubeconfig")
	cmd.Flags().StringVar(&f.target.Context, "context", "", "the kubeconfig's context")
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "the cluster's namespace (default: the context's)")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 30*time.Minute, "how long to wait; 0 is for ever")
	cmd.Flags().BoolVar(&f.abort, "abort", false, "keep a cluster whose move to the seed was interrupted")
	cmd.Flags().BoolVar(&f.ignoreNotFound, "ignore-not-found", false, "succeed if there is no such cluster")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.printer = newPhasePrinter(cmd.ErrOrStderr())
		options, err := f.options(args[0])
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
	}
	return cmd
}

func (f *deleteFlags) options(name string) (o teardown.Options, err error) {
	if f.timeout < 0 {
		return o, errors.New("--timeout must not be negative")
	}
	o = teardown.Options{
		Cluster: types.NamespacedName{Namespace: f.namespace, Name: name}, Target: f.target, ForgetCluster: up.Forget,
		Waiting: f.printer.Waiting, Note: f.printer.Note,
		Step: func(step string) {
			f.printer.End(nil)
			f.printer.Begin(up.Phase(step))
		},
	}
	if f.namespace == "" {
		if o.Cluster.Namespace, err = f.target.Namespace(); err != nil {
			return o, err
		}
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
	cmd.PrintErrln(strings.Join(deletion.Description, "\n"))
	if err := confirm(cmd, *f.yes, fmt.Sprintf("Delete cluster %s?", o.Cluster)); err != nil {
		return err
	}
	if err := f.bounded(cmd, deletion.Run); err != nil {
		return err
	}
	return printf(cmd, "Cluster %s is deleted.\n", o.Cluster)
}

func (f *deleteFlags) bounded(cmd *cobra.Command, run func(context.Context) error) (err error) {
	defer func() { f.printer.End(err) }()
	if f.timeout == 0 {
		return run(cmd.Context())
	}
	ctx, cancel := context.WithTimeoutCause(cmd.Context(), f.timeout, fmt.Errorf("timed out after %s", f.timeout))
	defer cancel()
	return run(ctx)
}
