package dist

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula"
	"github.com/omnebula/omnebula/internal/image"
	"github.com/omnebula/omnebula/internal/release"
)

func (b *builder) writeRepository(ctx context.Context) error {
	b.logf("Rendering the providers")
	core, err := release.Core(ctx)
	if err != nil {
		return err
	}
	ours, err := release.Providers(release.Options{Version: b.Version, Image: release.ManagerImage(b.Registry)})
	if err != nil {
		return err
	}
	b.providers = append([]release.Provider{core}, ours...)
	return release.StageRepository(b.out, b.Dir, b.providers)
}

func (b *builder) fetches() []release.Fetch {
	return []release.Fetch{
		{Form: release.FetchURL, Location: b.ReleasesURL},
		{Form: release.FetchOCI, Location: b.Registry},
		{Form: release.FetchSelector},
	}
}

func (b *builder) writeOperator(ctx context.Context) error {
	for _, fetch := range b.fetches() {
		if err := b.writeProviderObjects(fetch); err != nil {
			return err
		}
	}
	operator, err := release.Operator(ctx)
	if err != nil {
		return err
	}
	if err := b.write(operator, OperatorDir, release.OperatorFile); err != nil {
		return err
	}
	return b.writePatches()
}

// writeProviderObjects gives each provider a file, so that they can be upgraded one at a time.
func (b *builder) writeProviderObjects(fetch release.Fetch) error {
	all := types.Kustomization{TypeMeta: types.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind}}
	for _, p := range b.providers {
		manifest, err := providerObjects(fetch, p)
		if err != nil {
			return err
		}
		name := p.Label() + ".yaml"
		if err := b.write(manifest, OperatorDir, string(fetch.Form), name); err != nil {
			return err
		}
		all.Resources = append(all.Resources, name)
	}
	kustomization, err := yaml.Marshal(all)
	if err != nil {
		return err
	}
	return b.write(kustomization, OperatorDir, string(fetch.Form), konfig.DefaultKustomizationFileName())
}

func providerObjects(fetch release.Fetch, providers ...release.Provider) ([]byte, error) {
	objects, err := release.OperatorObjects(providers, fetch)
	if err != nil {
		return nil, err
	}
	return release.Manifest(objects)
}

func (b *builder) writePatches() error {
	names, err := fs.Glob(omnebula.Assets, "config/patches/*.yaml")
	if err != nil {
		return err
	}
	for _, name := range names {
		patch, err := omnebula.Assets.ReadFile(name)
		if err != nil {
			return err
		}
		if err := b.write(patch, OperatorDir, "patches", path.Base(name)); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) writeArtifacts(context.Context) error {
	for _, p := range b.providers {
		artifact, err := p.Artifact()
		if err != nil {
			return err
		}
		if err := image.WriteLayout(filepath.Join(b.out, OCIDir, p.Label()), p.Version, artifact); err != nil {
			return err
		}
	}
	return nil
}
