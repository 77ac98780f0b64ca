package programs

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Provide puts into the user's cache whatever a sandbox needs and Find or FindKubernetes cannot find.
// Only the omnebula command may call it, since that stands in for a missing manager.
func Provide(ctx context.Context, progress io.Writer) error {
	if err := provideUpstream(ctx, progress); err != nil {
		return err
	}
	if _, err := Find(Manager); err != nil {
		if err := linkSelfAsManager(); err != nil {
			return err
		}
	}
	var missing *MissingError
	if _, err := FindKubernetes(); !errors.As(err, &missing) {
		return err
	}
	dir, err := providedKubernetesDir()
	if err == nil {
		_, err = InstallKubernetes(ctx, dir, progress)
	}
	if err != nil {
		missing.Remedy = "put Kubernetes " + KubernetesVersion + " on PATH, or set KUBEBUILDER_ASSETS to a folder with it"
		return errors.Join(missing, err)
	}
	return nil
}

func provideUpstream(ctx context.Context, progress io.Writer) error {
	all := &MissingError{
		Searched: ownDirs(),
		Remedy:   "keep omnebula in its release's folder and link to it, or install Go from https://go.dev/dl/ so that it can build them",
	}
	for _, name := range []Built{Clusterctl, Core, Operator} {
		var missing *MissingError
		if _, err := Find(name); errors.As(err, &missing) {
			all.Names, all.Unfit = slices.Concat(all.Names, missing.Names), slices.Concat(all.Unfit, missing.Unfit)
		}
	}
	if len(all.Names) > 0 && !haveGo() {
		return all
	}
	for _, name := range all.Names {
		if err := buildIntoCache(ctx, Built(name), progress); err != nil {
			return fmt.Errorf("building %s: %w", name, err)
		}
	}
	return nil
}

func buildIntoCache(ctx context.Context, name Built, progress io.Writer) error {
	from := origins[name]
	version, versionErr := pinnedVersion(from.module)
	dir, dirErr := providedDir(name)
	if err := errors.Join(versionErr, dirErr); err != nil {
		return err
	}
	lock, err := lockDir(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if _, err := Find(name); err == nil { // Whoever held the lock has built it.
		return nil
	}

	_, _ = fmt.Fprintf(progress, "Building %s %s into %s. This happens once, and can take minutes.\n", name, version, dir)
	partial := filepath.Join(dir, ".partial")
	defer func() { _ = os.Remove(partial) }()
	if err := runGo(ctx, progress, progress, "build", "-o", partial, "-ldflags", linkerFlags(from.module, version), from.importPath()); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(dir, string(name)))
}

// linkSelfAsManager relies on the CLI being the manager when it is called by that name.
func linkSelfAsManager() error {
	self, selfErr := executable()
	dir, dirErr := providedDir(Manager)
	if err := errors.Join(selfErr, dirErr); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return replaceLink(self, filepath.Join(dir, string(Manager)))
}

func replaceLink(target, link string) error {
	partial := link + "." + rand.Text()
	if err := os.Symlink(target, partial); err != nil {
		return err
	}
	return os.Rename(partial, link)
}

// providedDir is where Provide puts a program. CLIs of different versions share the cache, but no folder in it.
func providedDir(name Built) (string, error) {
	module := origins[name].module
	if module == omnebulaModule {
		self, err := executable()
		if err != nil {
			return "", err
		}
		digest := sha256.Sum256([]byte(self))
		return cacheDir(fmt.Sprintf("omnebula-%x", digest[:8]))
	}
	version, err := pinnedVersion(module)
	if err != nil {
		return "", err
	}
	return cacheDir(path.Base(module) + "-" + version)
}

func providedKubernetesDir() (string, error) { return cacheDir("kubernetes-v" + KubernetesVersion) }

func cacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(cache, "omnebula", "programs", name), nil
}
