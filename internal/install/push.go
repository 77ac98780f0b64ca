package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

// Push sends to the registry, if there is one, all of the bundle, or else Omnebula's image from a release's folder.
// Where there is no such folder, it is enough that the registry has the image.
func (p Plan) Push(ctx context.Context, waiting func(string)) error {
	if err := errors.Join(p.checkFormat(), p.Options.Validate()); err != nil || p.Options.Registry == "" {
		return err
	}
	registry, _ := p.Options.registry()
	waiting = orSilent(waiting)
	waiting("the registry " + registry.Host())
	options := bundle.PushOptions{Target: registry, Overwrite: p.Options.Overwrite, Log: lines(waiting)}
	if p.Options.Bundle == "" {
		return renameFlags(p.pushOurs(ctx, options))
	}
	b, err := p.Options.openBundle()
	if err != nil {
		return err
	}
	defer func() { _ = b.Close() }()
	return renameFlags(b.Push(ctx, options))
}

func (p Plan) pushOurs(ctx context.Context, options bundle.PushOptions) error {
	var versions []string
	for _, provider := range p.Providers {
		if provider.Name == release.Name && !slices.Contains(versions, provider.Spec.Version) {
			versions = append(versions, provider.Spec.Version)
		}
	}
	for _, version := range versions {
		folders := p.Options.releaseFolders()
		if i := slices.IndexFunc(folders, func(folder string) bool { return bundle.ImageVersion(ctx, folder) == version }); i >= 0 {
			if _, err := bundle.PushImage(ctx, folders[i], options); err != nil {
				return err
			}
			continue
		}
		image := release.ManagerImage(options.Target.Location()) + ":" + version
		// CheckImages explains any other failure.
		if err := bundle.CheckPull(ctx, image, nil, options.Target.Access); errors.Is(err, bundle.ErrNoImage) {
			return fmt.Errorf("%s is not in the registry, and no release %s with an image is in %s: run `make release VERSION=%[2]s`, and name its folder with --dist",
				image, version, strings.Join(folders, " or "))
		}
	}
	return context.Cause(ctx)
}

// releaseFolders are the one that the user named, or else the one whose bin/ this program is in, and the checkout's.
func (o Options) releaseFolders() []string {
	if o.Dist != "" {
		return []string{o.Dist}
	}
	var folders []string
	if dir, err := programs.ExecutableDir(); err == nil {
		folders = append(folders, filepath.Dir(dir))
	}
	for _, root := range []func() (string, error){programs.Checkout, os.Getwd} {
		if dir, err := root(); err == nil {
			folders = append(folders, filepath.Join(dir, "dist"))
		}
	}
	return slices.Compact(folders)
}

// lines passes a log on as waits.
type lines func(string)

func (l lines) Write(data []byte) (int, error) {
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" {
			l("the registry: " + line)
		}
	}
	return len(data), nil
}

var flagNames = strings.NewReplacer("--ca-file", "--registry-ca-file", "--plain-http", "--registry-plain-http", "--overwrite", "--registry-overwrite")

// pushError names our flags where the cause names those of `omnebula bundle`.
type pushError struct{ cause error }

func (e pushError) Error() string { return flagNames.Replace(e.cause.Error()) }
func (e pushError) Unwrap() error { return e.cause }

func renameFlags(err error) error {
	if err == nil {
		return nil
	}
	return pushError{err}
}
