package programs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// InstallKubernetes makes sure that dir holds the Kubernetes programs. It links to those in KUBEBUILDER_ASSETS or, if
// of the right minor version, on PATH, takes the rest from conda-forge if micromamba is present, and otherwise from
// the official release. That release has no servers for macOS, so there they need one of the other ways.
func InstallKubernetes(ctx context.Context, dir string, progress io.Writer) (Kubernetes, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Kubernetes{}, err
	}
	official := release{url: officialURL, os: runtime.GOOS, arch: runtime.GOARCH}
	return installer{dir: dir, release: official, check: checkKubernetes, progress: progress}.install(ctx)
}

type installer struct {
	dir      string
	release  release
	check    func(path string) error
	progress io.Writer
}

func (i installer) install(ctx context.Context) (Kubernetes, error) {
	lock, err := lockDir(ctx, i.dir)
	if err != nil {
		return Kubernetes{}, err
	}
	defer func() { _ = lock.Close() }()

	if err := i.linkMissing(append(assetDirs(), pathDirs()...)); err != nil {
		return Kubernetes{}, err
	}
	if micromamba := firstExecutable(pathDirs(), "micromamba"); micromamba != "" && len(i.missing()) > 0 {
		if err := i.fromCondaForge(ctx, micromamba); err != nil {
			return Kubernetes{}, err
		}
	}
	for _, name := range i.missing() {
		i.say("Downloading %s %s from %s", name, KubernetesVersion, i.release.url)
		if err := i.release.download(ctx, name, i.dir); err != nil {
			return Kubernetes{}, fmt.Errorf("installing %s: %w", name, err)
		}
	}
	return kubernetesIn(i.dir), nil
}

// lockDir makes a folder, and waits for its turn to install into it.
func lockDir(ctx context.Context, dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, ".install.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for another installation into %s: %w", dir, err)
	}
	return lock, nil
}

func (i installer) missing() []string {
	return slices.DeleteFunc(slices.Clone(kubernetesNames), func(name string) bool {
		path, _ := firstFit([]string{i.dir}, name, i.check)
		return path != ""
	})
}

// linkMissing links each program that the folder lacks to its first fit copy in sources, if there is one.
func (i installer) linkMissing(sources []string) error {
	for _, name := range i.missing() {
		source, _ := firstFit(sources, name, i.check)
		if source == "" {
			continue
		}
		link := filepath.Join(i.dir, name)
		if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) { // A dead link, or another version.
			return err
		}
		if err := os.Symlink(source, link); err != nil {
			return err
		}
	}
	return nil
}

func (i installer) fromCondaForge(ctx context.Context, micromamba string) error {
	i.say("Installing Kubernetes %s from conda-forge", KubernetesVersion)
	prefix := filepath.Join(i.dir, ".kubernetes-"+KubernetesVersion)
	if err := os.RemoveAll(prefix); err != nil { // What an interrupted installation left.
		return err
	}
	out, err := exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+KubernetesVersion, "kubernetes-client="+KubernetesVersion).CombinedOutput()
	if err != nil {
		return fmt.Errorf("installing Kubernetes %s with micromamba: %w\n%s", KubernetesVersion, err, out)
	}
	if err := i.linkMissing([]string{filepath.Join(prefix, "bin")}); err != nil {
		return err
	}
	if missing := i.missing(); len(missing) > 0 {
		return fmt.Errorf("conda-forge's Kubernetes %s packages lack %s", KubernetesVersion, strings.Join(missing, ", "))
	}
	return nil
}

func (i installer) say(format string, args ...any) {
	_, _ = fmt.Fprintf(i.progress, format+"\n", args...)
}
