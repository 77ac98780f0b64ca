package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/bundle"
)

func newBundle() *cobra.Command {
	return group("bundle", "Carry a release across an air gap",
		newBundleCreate(), newBundleList(), newBundleVerify(), newBundleUnpack(), newBundlePush(), newBundlePushImage())
}

// withBundle makes a command of something that reads the bundle that its first argument names.
func withBundle(cmd *cobra.Command, run func(*bundle.Bundle, []string) error) *cobra.Command {
	want := cmd.Flags().String("digest", "", "refuse any bundle but the one for which create printed this digest")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != len(strings.Fields(cmd.Use))-1 {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, err := bundle.Open(args[0])
		if err != nil {
			return err
		}
		defer func() { _ = b.Close() }()
		if cmd.Flags().Changed("digest") && strings.TrimPrefix(strings.ToLower(strings.TrimSpace(*want)), "sha256:") != b.Digest.Hex {
			return fmt.Errorf("%s has the digest %s, not %q", args[0], b.Digest, *want)
		}
		return run(b, args[1:])
	}
	return cmd
}

func newBundleList() *cobra.Command {
	cmd := &cobra.Command{Use: "list BUNDLE", Short: "List what a bundle holds, without reading all of it"}
	format := addOutputFlag(cmd)
	return withBundle(cmd, func(b *bundle.Bundle, _ []string) error {
		if *format == jsonOutput {
			return printJSON(cmd, b.Index)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintf(table, "Omnebula %s, %s\n\nKIND\tNAME\tSIZE\tSOURCE\n", b.Version, b.Digest)
		for _, item := range b.Items {
			size, err := b.SizeOf(cmd.Context(), item)
			if err != nil {
				return fmt.Errorf("reading %s %s: %w", item.Kind, item, err)
			}
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", item.Kind, item, size, item.Source)
		}
		return table.Flush()
	})
}

func newBundleVerify() *cobra.Command {
	cmd := &cobra.Command{Use: "verify BUNDLE", Short: "Check every byte of a bundle"}
	return withBundle(cmd, func(b *bundle.Bundle, _ []string) error {
		if err := b.Verify(cmd.Context(), cmd.ErrOrStderr()); err != nil {
			return err
		}
		return printf(cmd, "Intact: Omnebula %s, %d items, %s\n", b.Version, len(b.Items), b.Digest)
	})
}

func newBundleUnpack() *cobra.Command {
	cmd := &cobra.Command{Use: "unpack BUNDLE FOLDER", Short: "Verify a bundle, and write its programs, files and manifests to a folder"}
	return withBundle(cmd, func(b *bundle.Bundle, args []string) error {
		return b.Unpack(cmd.Context(), args[0], cmd.ErrOrStderr())
	})
}
