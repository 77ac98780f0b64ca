// Package dist writes a whole release into a folder. The same source, options and Go version give the same bytes.
package dist

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/omnebula/omnebula/internal/release"
)

// The folders of a release, beside one for each provider.
const (
	// BinDir holds the CLI for the host, and what it needs beside it.
	BinDir = "bin"
	// OCIDir holds an OCI layout for each repository to push, under that repository's name.
	OCIDir = "oci"
	// OperatorDir holds the operator, and a folder of provider objects for each form of fetchConfig.
	OperatorDir = "operator"
	// AssetsDir holds the files of a GitHub release.
	AssetsDir = "assets"
)

// builder writes one release.
type builder struct {
	Options
	// out becomes Dir once it is complete; work is thrown away.
	out, work string
	// providers starts with core.
	providers []release.Provider
	compiled  []binary
}

// Write makes a release in o.Dir. An earlier one there is replaced only when the new one is complete.
func Write(ctx context.Context, o Options) error {
	o, err := o.complete()
	if err != nil {
		return err
	}
	if o.Dir, err = destination(o.Dir); err != nil {
		return err
	}
	return replace(o.Dir, func(out, work string) error {
		b := &builder{Options: o, out: out, work: work}
		// The quick steps come first, so that a fault in a manifest shows before anything is compiled.
		steps := []func(context.Context) error{b.writeRepository, b.writeOperator, b.writeArtifacts, b.writeBin}
		if !o.Local {
			steps = append(steps, b.writeImage, b.writeArchives, b.writeSBOM, b.writeAssets)
		}
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		// clusterctl.yaml holds absolute paths, so it differs from folder to folder.
		return writeChecksums(out, release.ConfigFile)
	})
}

func (b *builder) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(b.Log, format+"\n", args...)
}

// write stores a file of the release.
func (b *builder) write(data []byte, path ...string) error {
	name := filepath.Join(b.out, filepath.Join(path...))
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o644)
}
