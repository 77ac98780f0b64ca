package bundle

import (
	"context"
	"fmt"
	"slices"

	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/yamlnode"
)

// Sources are a bundle's manifests and providers, with the images that they named when they were packed.
type Sources struct {
	CertManager, Operator []byte
	// Providers starts with core.
	Providers []release.Provider
}

// Sources reads them, each checked against its digest.
func (b *Bundle) Sources(ctx context.Context) (s Sources, err error) {
	if s.CertManager, err = b.manifest(ctx, certManagerFile); err != nil {
		return s, fmt.Errorf("reading %s: %w", certManagerFile, err)
	}
	if s.Operator, err = b.manifest(ctx, operatorFile); err != nil {
		return s, fmt.Errorf("reading %s: %w", operatorFile, err)
	}
	for _, item := range b.ofKind(Provider) {
		provider, err := b.provider(ctx, item)
		if err != nil {
			return s, fmt.Errorf("reading the provider %s: %w", item, err)
		}
		s.Providers = append(s.Providers, provider)
	}
	slices.SortStableFunc(s.Providers, func(a, b release.Provider) int { return a.Type.Order() - b.Type.Order() })
	return s, nil
}

// ImagesIn maps each image's name in manifests to the name that Push gives it.
func (b *Bundle) ImagesIn(target Target) map[string]string {
	names := map[string]string{}
	for _, item := range b.ofKind(Image) {
		names[item.Source] = target.Reference(item)
	}
	return names
}

// ReadManifest returns the content of a path or a URL.
func ReadManifest(ctx context.Context, location string, access Access, mirrors Mirrors) ([]byte, error) {
	f, err := newFetcher(access, mirrors)
	if err != nil {
		return nil, err
	}
	defer f.client.CloseIdleConnections()
	return f.read(ctx, location)
}

// ReplaceImages passes the name of every image in a manifest through replace. ${VARIABLES} stay as they are.
func ReplaceImages(manifest []byte, replace func(string) string) ([]byte, error) {
	objects, err := parseDocuments(manifest)
	if err != nil {
		return nil, err
	}
	objects.replaceImages(replace)
	return yamlnode.Encode(objects)
}

// Image returns the name that an image has in its mirror, or its own if it has none.
func (m Mirrors) Image(image string) string {
	r, err := parseReference(image)
	if err != nil {
		return image
	}
	repository := r.host + "/" + r.path
	mirrored := m.apply(repository)
	if mirrored == repository {
		return image
	}
	if r.tag != "" {
		mirrored += ":" + r.tag
	}
	if r.digest != "" {
		mirrored += "@" + r.digest
	}
	return mirrored
}
