package bundle

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/partial"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/release"
)

const metadataFile = "metadata.yaml"

// addRelease adds Omnebula's providers and their image.
func (p *packer) addRelease(ctx context.Context, d dist) error {
	manager, err := d.managerImage(ctx)
	if err != nil {
		return err
	}
	p.index.Version = manager.Tag
	providers := d.providers(manager.Tag)
	if len(providers) == 0 {
		return fmt.Errorf("%s holds none of Omnebula's providers: run `make release`", d)
	}
	for _, provider := range providers {
		images, err := p.addProvider(ctx, provider, filepath.Join(string(d), provider.Label(), provider.Version))
		if err != nil {
			return fmt.Errorf("adding the provider %s: %w", provider.Label(), err)
		}
		for _, image := range images {
			if manager.Source != "" && image != manager.Source || !strings.HasSuffix(image, ":"+manager.Tag) {
				return fmt.Errorf("%s names the image %s, which is not the one in %s: run `make release`", provider.Label(), image, d)
			}
			manager.Source = image
		}
	}
	if err := p.addImageFrom(ctx, manager, d); err != nil {
		return fmt.Errorf("adding the image in %s: %w", d, err)
	}
	return nil
}

func (p *packer) addCore(ctx context.Context, folder string) (images []string, err error) {
	core := release.Provider{Name: config.ClusterAPIProviderName, Type: clusterctlv1.CoreProviderType, Version: release.CoreVersion}
	if images, err = p.addProvider(ctx, core, folder); err != nil {
		return nil, fmt.Errorf("adding Cluster API %s: %w", core.Version, err)
	}
	return images, nil
}

// addProvider reads a provider's files from a folder, and returns the images that they name.
func (p *packer) addProvider(ctx context.Context, provider release.Provider, folder string) ([]string, error) {
	folder = strings.TrimRight(folder, "/") + "/"
	metadata, err := p.read(ctx, folder+metadataFile)
	if err != nil {
		return nil, err
	}
	if err := checkSeries(metadata, provider.Version); err != nil {
		return nil, err
	}
	components, objects, err := p.readManifest(ctx, folder+provider.ComponentsFile())
	if err != nil {
		return nil, err
	}
	provider.Components, provider.Files = components, map[string][]byte{metadataFile: metadata}
	artifact, err := provider.Artifact()
	if err != nil {
		return nil, err
	}
	root, err := partial.Descriptor(artifact)
	if err != nil {
		return nil, err
	}
	item := Item{Kind: Provider, Name: provider.Label(), Tag: provider.Version, Provider: &ProviderID{Name: provider.Name, Type: provider.Type}}
	return objects.images(), p.addCopy(ctx, item.holding(*root), built{artifact})
}

// checkSeries finds on this side of the gap what the operator would refuse on the other.
func checkSeries(data []byte, version string) error {
	var metadata clusterctlv1.Metadata
	if err := yaml.Unmarshal(data, &metadata); err != nil {
		return fmt.Errorf("reading %s: %w", metadataFile, err)
	}
	for _, series := range metadata.ReleaseSeries {
		if strings.HasPrefix(version, fmt.Sprintf("v%d.%d.", series.Major, series.Minor)) {
			return nil
		}
	}
	return fmt.Errorf("%s has no release series for %s", metadataFile, version)
}

// addManifest returns the images that the manifest names.
func (p *packer) addManifest(ctx context.Context, name, location string) ([]string, error) {
	data, objects, err := p.readManifest(ctx, location)
	if err != nil {
		return nil, err
	}
	item := Item{Kind: Manifest, Name: name}
	p.announce(item, int64(len(data)))
	return objects.images(), p.addContent(item, "", bytes.NewReader(data))
}

func (p *packer) readManifest(ctx context.Context, location string) ([]byte, documents, error) {
	data, err := p.read(ctx, location)
	if err != nil {
		return nil, nil, err
	}
	objects, err := parseDocuments(data)
	if err != nil {
		return nil, nil, fmt.Errorf("reading %s: %w", baseName(location), err)
	}
	if len(objects.images()) == 0 {
		return nil, nil, fmt.Errorf("%s names no image, so it is not the whole manifest", baseName(location))
	}
	return data, objects, nil
}

// provider reads a provider's files back.
func (b *Bundle) provider(ctx context.Context, item Item) (release.Provider, error) {
	p := release.Provider{Name: item.Provider.Name, Type: item.Provider.Type, Version: item.Tag, Files: map[string][]byte{}}
	parts, err := children(ctx, b, item.descriptor())
	if err != nil {
		return p, err
	}
	for _, part := range parts {
		switch part.Annotations[ocispec.AnnotationTitle] {
		case p.ComponentsFile():
			p.Components, err = readAll(ctx, b, part, maxYAMLSize)
		case metadataFile:
			p.Files[metadataFile], err = readAll(ctx, b, part, maxYAMLSize)
		}
		if err != nil {
			return p, err
		}
	}
	if p.Components == nil {
		return p, fmt.Errorf("it has no %s", p.ComponentsFile())
	}
	return p, nil
}
