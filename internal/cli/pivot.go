package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/pivot"
	"github.com/omnebula/omnebula/internal/statedir"
)

type pivotFlags struct {
	options       pivot.Options
	dryRun, abort bool
	timeout       time.Duration
	yes           *bool
	format        *outputFormat
	findRoot      func() (statedir.Root, error)
}

func newPivot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pivot [CLUSTER...] --to KUBECONFIG",
		Short: "Move clusters to another management cluster, or into themselves",
		Long: `Move the named clusters, or all of a namespace, to another management cluster. No machine is touched.

The target must have the same providers, at the same or newer versions. What clusters that stay also use is copied
and kept. After an interruption, run the same command to carry on, or add --abort to give the clusters back.`,
		Example: `  omnebula pivot prod --to prod.kubeconfig --dry-run
  omnebula pivot prod --to prod.kubeconfig
  omnebula pivot prod --kubeconfig prod.kubeconfig --to management.kubeconfig`,
	}
	f := pivotFlags{yes: addYesFlag(cmd), format: addOutputFlag(cmd), findRoot: addStateDirFlag(cmd)}
	cmd.Flags().StringVar(&f.options.From.Kubeconfig, "kubeconfig", "", "the source's kubeconfig (default: as kubectl)")
	cmd.Flags().StringVar(&f.options.From.Context, "context", "", "the source's context")
	cmd.Flags().StringVar(&f.options.To.Kubeconfig, "to", "", "the target's kubeconfig (default with --to-context: the source's)")
	cmd.Flags().StringVar(&f.options.To.Context, "to-context", "", "the target's context")
	cmd.Flags().StringVarP(&f.options.Namespace, "namespace", "n", "", "the clusters' namespace (default: the source context's)")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only say what would move, stay behind or block")
	cmd.Flags().BoolVar(&f.abort, "abort", false, "give the clusters of an unfinished move back to the source")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 30*time.Minute, "how long to try; 0 for no limit")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.options.Clusters = args
		if err := f.check(); err != nil {
			return usageError(cmd, err)
		}
		if err := f.complete(); err != nil {
			return err
		}
		if f.abort {
			return f.run(cmd, pivot.Abort, "The source manages the clusters.")
		}
		return f.move(cmd)
	}
	return cmd
}

func (f *pivotFlags) check() error {
	switch {
	case f.options.To.Kubeconfig == "" && f.options.To.Context == "":
		return errors.New("name the target with --to or --to-context")
	case f.abort && f.dryRun:
		return errors.New("choose --abort or --dry-run")
	case *f.format == jsonOutput && !f.dryRun:
		return errors.New("-o json is for --dry-run")
	case f.timeout < 0:
		return errors.New("--timeout cannot be negative")
	}
	return nil
}

// complete gives the same command the same folder.
func (f *pivotFlags) complete() error {
	if f.options.To.Kubeconfig == "" {
		f.options.To.Kubeconfig = f.options.From.Kubeconfig
	}
	source, err := f.options.From.RESTConfig()
	if err != nil {
		return err
	}
	if f.options.Namespace == "" {
		if f.options.Namespace, err = f.options.From.Namespace(); err != nil {
			return err
		}
	}
	root, err := f.findRoot()
	if err != nil {
		return err
	}
	sum := sha256.Sum256(fmt.Append(nil, source.Host, " ", f.options.Namespace, slices.Sorted(slices.Values(f.options.Clusters))))
	f.options.Dir = root.Folder("moves", fmt.Sprintf("%x", sum[:8])).Path()
	return nil
}

func (f *pivotFlags) move(cmd *cobra.Command) error {
	report, err := pivot.Preflight(cmd.Context(), f.options)
	if err != nil {
		return err
	}
	if *f.format == jsonOutput {
		err = printJSON(cmd, report)
	} else {
		err = printf(cmd, "%s", describePivot(report, f.dryRun))
	}
	if err := errors.Join(err, report.Err()); err != nil || f.dryRun {
		return err
	}
	names := strings.Join(report.Clusters, ", ")
	if err := confirm(cmd, *f.yes || report.Decided, fmt.Sprintf("Move %s to %s?", names, f.options.To)); err != nil {
		return err
	}
	// A cluster that is made while the question stands was not asked about.
	f.options.Clusters = report.Clusters
	return f.run(cmd, pivot.Move, fmt.Sprintf("The target manages %s, and the source is no longer needed for that.", names))
}

func (f *pivotFlags) run(cmd *cobra.Command, action func(context.Context, pivot.Options, func(string)) error, success string) error {
	ctx, started := cmd.Context(), time.Now()
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("not done after %s", f.timeout))
		defer cancel()
	}
	err := action(ctx, f.options, func(what string) {
		cmd.PrintErrf("%6s  waiting for %s\n", time.Since(started).Round(time.Second), what)
	})
	if err == nil {
		return errors.Join(printf(cmd, "%s\n", success), os.RemoveAll(f.options.Dir))
	}
	switch status, _ := pivot.Progress(f.options.Dir); {
	case f.abort || !status.Begun:
		return err
	case status.Holder == pivot.Source:
		return fmt.Errorf("%w\nThe clusters may be paused. Run the same command to carry on, or add --abort to give them back", err)
	default:
		return fmt.Errorf("%w\nKeep the source, and run the same command to carry on", err)
	}
}

func describePivot(report pivot.Report, listMoved bool) string {
	if report.Decided {
		return fmt.Sprintf("The source has already given up %s.\n", strings.Join(report.Clusters, ", "))
	}
	var text strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			text.WriteString(title + ":\n  " + strings.Join(lines, "\n  ") + "\n")
		}
	}
	if listMoved {
		section("Moves", report.Moved)
	} else {
		fmt.Fprintf(&text, "%d objects move.\n", len(report.Moved))
	}
	section("Is copied, and also kept in the source", report.Shared)
	section("Note", report.Notes)
	section("The move first waits for", report.Waits)
	if report.SelfManaged {
		text.WriteString("The target will manage itself, so POD_UID is taken from its managers.\n")
	}
	return text.String()
}
