package dist

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

// writeAssets adds the manifests to the archives and the SBOM. Core is not among them: it has releases of its own.
func (b *builder) writeAssets(context.Context) error {
	files := map[string][]byte{}
	for _, p := range b.providers[1:] {
		files[p.ComponentsFile()] = p.Components
		maps.Copy(files, p.Files)
	}
	for _, fetch := range b.fetches() {
		manifest, err := providerObjects(fetch, b.providers...)
		if err != nil {
			return err
		}
		files["providers-"+string(fetch.Form)+".yaml"] = manifest
	}
	for name, data := range files {
		if err := b.write(data, AssetsDir, name); err != nil {
			return err
		}
	}
	return writeChecksums(filepath.Join(b.out, AssetsDir))
}

func (b *builder) writeArchives(ctx context.Context) error {
	for _, system := range b.OSes {
		for _, arch := range b.Arches {
			if err := b.writeArchive(ctx, Platform{system, arch}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) writeArchive(ctx context.Context, platform Platform) error {
	name := release.ArchiveFolder(b.Version, platform.OS, platform.Arch)
	dir := filepath.Join(b.work, name)
	if err := b.writeCLI(ctx, dir, platform); err != nil {
		return err
	}
	if platform.OS == "linux" {
		if err := b.addKubernetes(ctx, dir, platform.Arch); err != nil {
			return fmt.Errorf("getting the Kubernetes programs for %s: %w", platform, err)
		}
	}
	checkout, err := programs.Checkout()
	if err != nil {
		return err
	}
	license, err := os.ReadFile(filepath.Join(checkout, "LICENSE"))
	if err != nil {
		return err
	}
	assets := filepath.Join(b.out, AssetsDir)
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "LICENSE"), license, 0o644), os.MkdirAll(assets, 0o755)); err != nil {
		return err
	}
	archive := release.ArchiveName(b.Version, platform.OS, platform.Arch)
	b.logf("Packing %s", archive)
	return pack(filepath.Join(assets, archive), b.work, name)
}

// addKubernetes completes a folder of programs, so that a seed VM needs no other download.
func (b *builder) addKubernetes(ctx context.Context, dir, arch string) error {
	b.logf("Getting the Kubernetes programs for linux/%s", arch)
	scratch, err := os.MkdirTemp(b.work, "kubernetes-")
	if err != nil {
		return err
	}
	found, err := b.Kubernetes(ctx, arch, scratch)
	if err != nil {
		return err
	}
	for _, path := range []string{found.APIServer, found.ControllerManager, found.Kubectl} {
		if err := copyProgram(filepath.Join(dir, filepath.Base(path)), path); err != nil {
			return err
		}
	}
	return nil
}

// pack archives the folder root/dir without times, owners or the umask.
func pack(archive, root, dir string) error {
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	compressed := gzip.NewWriter(file)
	w := tar.NewWriter(compressed)
	err = fs.WalkDir(os.DirFS(root), dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return w.WriteHeader(&tar.Header{Name: name + "/", Mode: 0o755})
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header := &tar.Header{Name: name, Mode: 0o644, Size: info.Size()}
		if info.Mode()&0o100 != 0 {
			header.Mode = 0o755
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		return copyFile(w, filepath.Join(root, name))
	})
	return errors.Join(err, w.Close(), compressed.Close(), file.Close())
}
