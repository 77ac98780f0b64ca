package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/omnebula/omnebula/internal/programs"
)

// manifestsDir is the folder beside the programs that holds upstream's rendered manifests.
const manifestsDir = "manifests"

// upstream is a project whose manifests are rendered from the kustomize sources in its Go module.
type upstream struct {
	module, version string
	// config is the module's folder of kustomize sources.
	config string
	// The sources name developmentImage, where a release names image.
	developmentImage, image string
	// componentsFile is the name of the rendered manifest.
	componentsFile string
	// verbatim are files of the module that belong with the manifest.
	verbatim []string
}

// WriteUpstream renders the manifests of Cluster API and its operator into manifests/ in a folder of programs,
// where a CLI in that folder finds them without the go command.
func WriteUpstream(ctx context.Context, dir string) error {
	for _, u := range []upstream{coreSource, operatorSource} {
		files, err := u.render(ctx)
		if err != nil {
			return err
		}
		for name, data := range files {
			if err := replaceFile(filepath.Join(dir, u.folder(), name), data); err != nil {
				return err
			}
		}
	}
	return nil
}

// replaceFile never shows half a file to a sandbox that is starting.
func replaceFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(name), ".partial-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	_, err = partial.Write(data)
	if err := errors.Join(err, partial.Chmod(0o644), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), name)
}

// folder has the version in its name, so that what an older build left is never taken.
func (u upstream) folder() string {
	return filepath.Join(manifestsDir, path.Base(u.module), u.version)
}

// files returns by name what WriteUpstream put beside the running program, or else renders the same.
func (u upstream) files(ctx context.Context) (map[string][]byte, error) {
	dir, err := programs.ExecutableDir()
	if err != nil {
		return nil, err
	}
	dir = filepath.Join(dir, u.folder())
	files, err := readFiles(os.DirFS(dir), append([]string{u.componentsFile}, u.verbatim...))
	if !errors.Is(err, fs.ErrNotExist) {
		return files, err
	}
	if files, err = u.render(ctx); err != nil {
		return nil, fmt.Errorf("the manifests are not in %s, where a release has them, and cannot be rendered: %w", dir, err)
	}
	return files, nil
}

func (u upstream) render(ctx context.Context) (map[string][]byte, error) {
	dir, err := programs.ModuleDir(ctx, u.module)
	if err != nil {
		return nil, err
	}
	module := os.DirFS(dir)
	files, err := readFiles(module, u.verbatim)
	if err != nil {
		return nil, err
	}
	t, err := loadTree(module, u.config)
	if err != nil {
		return nil, err
	}
	files[u.componentsFile], err = t.build(path.Join(u.config, "default"), types.Kustomization{
		Images: []types.Image{{Name: u.developmentImage, NewName: u.image, NewTag: u.version}},
		Patches: []types.Patch{{
			Target: &types.Selector{ResId: resid.NewResIdKindOnly("Deployment", "")},
			Patch:  `[{"op": "add", "path": "/spec/template/spec/containers/0/imagePullPolicy", "value": "IfNotPresent"}]`,
		}},
	})
	return files, err
}

func readFiles(dir fs.FS, names []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, name := range names {
		data, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, err
		}
		files[name] = data
	}
	return files, nil
}
