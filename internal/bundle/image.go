package bundle

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	dockerref "github.com/distribution/reference"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// reference is an image's name as a container runtime understands it.
type reference struct{ host, path, tag, digest string }

func parseReference(text string) (reference, error) {
	named, err := dockerref.ParseNormalizedNamed(text)
	if err != nil {
		return reference{}, fmt.Errorf("%q is not an image's name: %w", text, err)
	}
	r := reference{host: dockerref.Domain(named), path: dockerref.Path(named)}
	if tagged, ok := dockerref.TagNameOnly(named).(dockerref.Tagged); ok {
		r.tag = tagged.Tag()
	}
	if pinned, ok := named.(dockerref.Digested); ok {
		r.digest = pinned.Digest().String()
	}
	return r, nil
}

func (p *packer) addImage(ctx context.Context, source string) error {
	if slices.ContainsFunc(p.index.Items, func(item Item) bool { return item.Source == source }) {
		return nil
	}
	r, err := parseReference(source)
	if err != nil {
		return err
	}
	s, root, err := p.resolve(ctx, r)
	if err == nil {
		err = p.addImageFrom(ctx, Item{Kind: Image, Name: r.path, Tag: r.tag, Source: source}.holding(root), s)
	}
	if err != nil {
		return fmt.Errorf("adding the image %s: %w", source, err)
	}
	return nil
}

func (p *packer) addImageFrom(ctx context.Context, item Item, s store) error {
	// Leaving a platform out changes the digest, so an image that is named by it stays whole.
	if len(p.platforms) == 0 || item.namedByDigest() || !item.MediaType.IsIndex() {
		return p.addCopy(ctx, item, s)
	}
	s, root, err := keepPlatforms(ctx, s, item.descriptor(), p.platforms)
	if err != nil {
		return err
	}
	return p.addCopy(ctx, item.holding(root), s)
}

func keepPlatforms(ctx context.Context, s store, root v1.Descriptor, platforms []v1.Platform) (store, v1.Descriptor, error) {
	data, err := readAll(ctx, s, root, maxOCIManifestSize)
	if err != nil {
		return nil, root, err
	}
	index, err := v1.ParseIndexManifest(bytes.NewReader(data))
	if err != nil {
		return nil, root, err
	}
	isFor := func(d v1.Descriptor, platform v1.Platform) bool {
		return d.Platform == nil || d.Platform.Satisfies(platform)
	}
	for _, platform := range platforms {
		if !slices.ContainsFunc(index.Manifests, func(d v1.Descriptor) bool { return isFor(d, platform) }) {
			return nil, root, fmt.Errorf("it is not built for %s", platform)
		}
	}
	count := len(index.Manifests)
	index.Manifests = slices.DeleteFunc(index.Manifests, func(d v1.Descriptor) bool {
		return !slices.ContainsFunc(platforms, func(platform v1.Platform) bool { return isFor(d, platform) })
	})
	if len(index.Manifests) == count {
		return s, root, nil
	}
	data, err = json.Marshal(index)
	s, root = withManifest(s, root.MediaType, data)
	return s, root, err
}

// addCopy adds an item with all that it names.
func (p *packer) addCopy(ctx context.Context, item Item, s store) error {
	all, err := closure(ctx, s, item.descriptor())
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(d v1.Descriptor) bool { return p.archive.blobs[d.Digest] })
	progress := p.announce(item, totalSize(all))
	for _, d := range all {
		content, err := s.open(ctx, d)
		if err != nil {
			return err
		}
		_, err = p.archive.addBlob(d.MediaType, io.TeeReader(content, progress))
		_ = content.Close()
		if err != nil {
			return err
		}
	}
	return p.list(item)
}

// ParsePlatforms reads names such as linux/amd64.
func ParsePlatforms(names []string) ([]v1.Platform, error) {
	var platforms []v1.Platform
	for _, name := range names {
		platform, err := v1.ParsePlatform(name)
		if err != nil || platform.OS == "" || platform.Architecture == "" {
			return nil, fmt.Errorf("the platform %q does not look like linux/amd64", name)
		}
		platforms = append(platforms, *platform)
	}
	return platforms, nil
}
