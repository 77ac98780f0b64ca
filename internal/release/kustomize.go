package release

import (
	"fmt"
	"io/fs"
	"path"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// tree is a copy of kustomize sources in memory, where kustomizations can be added.
type tree struct{ files filesys.FileSystem }

// loadTree copies the folder dir of source.
func loadTree(source fs.FS, dir string) (tree, error) {
	t := tree{files: filesys.MakeFsInMemory()}
	return t, fs.WalkDir(source, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		return t.files.WriteFile(path.Join("/", name), data)
	})
}

func (t tree) addKustomization(dir string, k types.Kustomization) error {
	data, err := yaml.Marshal(k)
	if err != nil {
		return err
	}
	return t.files.WriteFile(path.Join("/", dir, konfig.DefaultKustomizationFileName()), data)
}

// build renders the kustomization in dir with overlay on top. Namespaces and CRDs come first.
func (t tree) build(dir string, overlay types.Kustomization) ([]byte, error) {
	overlay.Resources = []string{path.Join("..", dir)}
	if err := t.addKustomization("overlay", overlay); err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy
	resources, err := krusty.MakeKustomizer(options).Run(t.files, "/overlay")
	if err != nil {
		return nil, fmt.Errorf("rendering %s: %w", dir, err)
	}
	return resources.AsYaml()
}
