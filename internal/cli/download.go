package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/statedir"
)

func newKubeconfig() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kubeconfig CLUSTER [--file FILE]",
		Short: "Print or save the file with which kubectl reaches a cluster",
		Long: `Print a cluster's kubeconfig, or save it in a file that only you can read. It holds a token that expires: run the
command again for a fresh one.`,
		Example: "  omnebula kubeconfig web --file web.kubeconfig\n  kubectl --kubeconfig web.kubeconfig get nodes",
	}
	return downloadCommand(func(ctx context.Context, s *session, ref lifecycle.Ref) (lifecycle.Download, error) {
		return s.Kubeconfig(ctx, ref)
	}, cmd)
}

func newTalosconfig() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "talosconfig CLUSTER [--file FILE]",
		Short:   "Print or save the file with which talosctl reaches a cluster's machines",
		Example: "  omnebula talosconfig web --file web.talosconfig\n  talosctl --talosconfig web.talosconfig get members",
	}
	identity := cmd.Flags().String("identity", "", "your e-mail `address` in Omni (default: your name in Kubernetes, if that is one)")
	return downloadCommand(func(ctx context.Context, s *session, ref lifecycle.Ref) (lifecycle.Download, error) {
		return s.Talosconfig(ctx, ref, *identity)
	}, cmd)
}

func downloadCommand(fetch func(context.Context, *session, lifecycle.Ref) (lifecycle.Download, error), cmd *cobra.Command) *cobra.Command {
	target, timeout := addTargetFlags(cmd), addAnswerTimeoutFlag(cmd)
	path := cmd.Flags().StringP("file", "f", "-", "where to save it, readable only by you; - is standard output")
	force := cmd.Flags().Bool("force", false, "replace the file if it exists")
	return runOn(cmd, aCluster, target, func(subject subject) error {
		s, err := target.connect()
		if err != nil {
			return err
		}
		download, err := within(cmd.Context(), *timeout, func(ctx context.Context) (lifecycle.Download, error) {
			return fetch(ctx, s, s.ref(subject.cluster))
		})
		if err == nil {
			err = deliver(cmd, download.Content, *path, *force)
		}
		if err != nil {
			return err
		}
		for _, note := range download.Notes {
			cmd.PrintErrln("Note:", phrase.Printable(note))
		}
		return nil
	})
}

func deliver(cmd *cobra.Command, content, path string, replace bool) error {
	if path == "-" {
		if isTerminal(cmd.OutOrStdout()) {
			content = printableLines(content)
		}
		return printf(cmd, "%s", content)
	}
	if err := savePrivately(path, content, replace); err != nil {
		return err
	}
	cmd.PrintErrf("Saved %s.\n", phrase.Printable(path))
	return nil
}

// savePrivately never writes into a file that exists, which others may be able to read or have open.
func savePrivately(path, content string, replace bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = file.WriteString(content)
		if err = errors.Join(err, file.Close()); err != nil {
			return errors.Join(err, os.Remove(path))
		}
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	switch info, err := os.Lstat(path); {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s exists and is not a plain file: choose another name", path)
	case !replace:
		return fmt.Errorf("%s exists: choose another name, or replace it with --force", path)
	default:
		return statedir.WriteFile(path, []byte(content))
	}
}
