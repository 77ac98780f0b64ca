package dist

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/omnebula/omnebula/internal/image"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

const module = "github.com/omnebula/omnebula"

// binary is a program that has been compiled.
type binary struct {
	name     programs.Built
	platform Platform
	path     string
}

func (b *builder) ownProgram(name programs.Built) Program {
	return Program{Name: name, Package: module + "/cmd/" + string(name), Stamps: []string{
		module + "/internal/version.version=" + b.Version,
		module + "/internal/release.DefaultVersion=" + b.Version,
		module + "/internal/release.DefaultRegistry=" + b.Registry,
	}}
}

// cliPrograms are the CLI and the programs that its sandbox runs.
func (b *builder) cliPrograms() []Program {
	const prefix = programs.CoreModule + "/version."
	numbers := strings.Split(strings.TrimPrefix(release.CoreVersion, "v"), ".")
	core := []string{prefix + "gitVersion=" + release.CoreVersion, prefix + "gitMajor=" + numbers[0], prefix + "gitMinor=" + numbers[1]}
	return []Program{
		b.ownProgram(programs.Omnebula),
		b.ownProgram(programs.Manager),
		{Name: programs.Clusterctl, Package: programs.CoreModule + "/cmd/clusterctl", Stamps: core},
		{Name: programs.Core, Package: programs.CoreModule + "/core", Stamps: core},
		{Name: programs.Operator, Package: programs.OperatorModule + "/cmd"},
	}
}

// compile returns the path of a program, which is compiled once for each platform.
func (b *builder) compile(ctx context.Context, program Program, platform Platform) (string, error) {
	made := binary{program.Name, platform, filepath.Join(b.work, platform.String(), string(program.Name))}
	if slices.Contains(b.compiled, made) {
		return made.path, nil
	}
	b.logf("Compiling %s for %s", program.Name, platform)
	if err := os.MkdirAll(filepath.Dir(made.path), 0o755); err != nil {
		return "", err
	}
	if err := b.Compile(ctx, program, platform, made.path); err != nil {
		return "", fmt.Errorf("compiling %s for %s: %w", program.Name, platform, err)
	}
	b.compiled = append(b.compiled, made)
	return made.path, nil
}

func (b *builder) writeBin(ctx context.Context) error {
	if err := release.WriteUpstream(ctx, b.upstreamDir()); err != nil {
		return err
	}
	return b.writeCLI(ctx, filepath.Join(b.out, BinDir), host)
}

// upstreamDir holds upstream's manifests, which are the same for every platform.
func (b *builder) upstreamDir() string { return filepath.Join(b.work, "upstream") }

// writeCLI fills dir with all that the CLI needs outside a checkout.
func (b *builder) writeCLI(ctx context.Context, dir string, platform Platform) error {
	if err := os.CopyFS(dir, os.DirFS(b.upstreamDir())); err != nil {
		return err
	}
	for _, program := range b.cliPrograms() {
		path, err := b.compile(ctx, program, platform)
		if err != nil {
			return err
		}
		if err := copyProgram(filepath.Join(dir, string(program.Name)), path); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) writeImage(ctx context.Context) error {
	var images []v1.Image
	for _, arch := range b.Arches {
		manager, err := b.compile(ctx, b.ownProgram(programs.Manager), Platform{"linux", arch})
		if err != nil {
			return err
		}
		img, err := image.Manager(manager, b.Version)
		if err != nil {
			return err
		}
		images = append(images, img)
	}
	index, err := image.Index(images...)
	if err != nil {
		return err
	}
	return image.WriteLayout(filepath.Join(b.out, OCIDir, string(programs.Manager)), b.Version, index)
}
