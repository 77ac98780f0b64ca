package bundle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/yamlnode"
)

// Installation is the YAML that installs a bundle from a registry, in the order in which it is applied.
type Installation struct {
	CertManager, Operator, Providers []byte
}

// Installation points the bundle's manifests and providers at a registry. It does not reach that registry.
// configSecret, if not nil, is where the operator finds its credentials.
func (b *Bundle) Installation(ctx context.Context, target Target, configSecret *operatorv1.SecretReference) (in Installation, err error) {
	if in.CertManager, err = b.relocated(ctx, certManagerFile, target); err != nil {
		return in, fmt.Errorf("rewriting %s: %w", certManagerFile, err)
	}
	if in.Operator, err = b.relocated(ctx, operatorFile, target); err != nil {
		return in, fmt.Errorf("rewriting %s: %w", operatorFile, err)
	}
	// Core comes first, as the others wait for it.
	providers := b.ofKind(Provider)
	slices.SortStableFunc(providers, func(a, b Item) int { return a.Provider.Type.Order() - b.Provider.Type.Order() })
	var objects []client.Object
	for _, item := range providers {
		more, err := b.providerObjects(ctx, item, target, configSecret)
		if err != nil {
			return in, fmt.Errorf("reading the provider %s: %w", item, err)
		}
		objects = append(objects, more...)
	}
	in.Providers, err = release.Manifest(objects)
	return in, err
}

// Write saves the installation as three files in dir.
func (in Installation) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, data := range map[string][]byte{certManagerFile: in.CertManager, "operator.yaml": in.Operator, "providers.yaml": in.Providers} {
		if err := writeAtomically(filepath.Join(dir, name), 0o644, func(file *os.File) error {
			_, err := file.Write(data)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bundle) providerObjects(ctx context.Context, item Item, target Target, configSecret *operatorv1.SecretReference) ([]client.Object, error) {
	p, err := b.provider(ctx, item)
	if err != nil {
		return nil, err
	}
	components, err := b.withImagesIn(target, p.Components)
	if err != nil {
		return nil, err
	}
	location := target.Location()
	if target.PlainHTTP {
		location = "http://" + location
	}
	objects, err := release.OperatorObjects([]release.Provider{p}, release.Fetch{Form: release.FetchOCI, Location: location})
	for _, object := range objects {
		if provider, ok := object.(operatorv1.GenericProvider); ok {
			spec := provider.GetSpec()
			spec.ConfigSecret, spec.Deployment = configSecret, &operatorv1.DeploymentSpec{Containers: imageOverrides(components)}
			provider.SetSpec(spec)
		}
	}
	return objects, err
}

func imageOverrides(components documents) []operatorv1.ContainerSpec {
	var overrides []operatorv1.ContainerSpec
	for _, container := range components.containers() {
		overrides = append(overrides, operatorv1.ContainerSpec{Name: yamlnode.Field(container, "name").Value, ImageURL: &yamlnode.Field(container, "image").Value})
	}
	return overrides
}

func (b *Bundle) manifest(ctx context.Context, name string) ([]byte, error) {
	i := slices.IndexFunc(b.Items, func(item Item) bool { return item.Kind == Manifest && item.Name == name })
	if i < 0 {
		return nil, errors.New("the bundle lacks it")
	}
	return readAll(ctx, b, b.Items[i].descriptor(), maxYAMLSize)
}

func (b *Bundle) relocated(ctx context.Context, name string, target Target) ([]byte, error) {
	data, err := b.manifest(ctx, name)
	if err != nil {
		return nil, err
	}
	objects, err := b.withImagesIn(target, data)
	if err == nil && name == operatorFile && target.CA != "" {
		objects, err = trusting(objects, target.CA)
	}
	if err != nil {
		return nil, err
	}
	return yamlnode.Encode(objects)
}

func (b *Bundle) withImagesIn(target Target, manifest []byte) (documents, error) {
	objects, err := parseDocuments(manifest)
	objects.replaceImages(func(image string) string {
		i := slices.IndexFunc(b.Items, func(item Item) bool { return item.Source == image })
		if i < 0 {
			err = fmt.Errorf("the bundle lacks the image %s", image)
			return image
		}
		return target.Reference(b.Items[i])
	})
	return objects, err
}
