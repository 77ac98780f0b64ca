package bundle

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// maxNesting bounds how deep image indexes may hold one another.
const maxNesting = 8

// store opens content by its descriptor. Reading fails rather than end on content that does not match.
type store interface {
	open(ctx context.Context, d v1.Descriptor) (io.ReadCloser, error)
}

func isManifest(d v1.Descriptor) bool { return d.MediaType.IsImage() || d.MediaType.IsIndex() }

// closure lists root and all that it names, each once, and nothing before the things that it names.
func closure(ctx context.Context, s store, root v1.Descriptor) ([]v1.Descriptor, error) {
	var all []v1.Descriptor
	seen := map[v1.Hash]bool{}
	var visit func(v1.Descriptor, int) error
	visit = func(d v1.Descriptor, depth int) error {
		if seen[d.Digest] {
			return nil
		}
		if depth > maxNesting {
			return fmt.Errorf("its manifests nest deeper than %d", maxNesting)
		}
		seen[d.Digest] = true
		named, err := children(ctx, s, d)
		if err != nil {
			return err
		}
		for _, child := range named {
			if err := visit(child, depth+1); err != nil {
				return err
			}
		}
		all = append(all, d)
		return nil
	}
	return all, visit(root, 0)
}

func children(ctx context.Context, s store, d v1.Descriptor) ([]v1.Descriptor, error) {
	if !isManifest(d) {
		return nil, nil
	}
	data, err := readAll(ctx, s, d, maxOCIManifestSize)
	if err != nil {
		return nil, err
	}
	if d.MediaType.IsIndex() {
		index, err := v1.ParseIndexManifest(bytes.NewReader(data))
		if err != nil {
			return nil, fmt.Errorf("reading the index %s: %w", d.Digest, err)
		}
		return index.Manifests, nil
	}
	manifest, err := v1.ParseManifest(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("reading the manifest %s: %w", d.Digest, err)
	}
	named := []v1.Descriptor{manifest.Config}
	for _, layer := range manifest.Layers {
		if layer.MediaType.IsDistributable() { // No registry holds the others.
			named = append(named, layer)
		}
	}
	return named, nil
}

func readAll(ctx context.Context, s store, d v1.Descriptor, limit int64) ([]byte, error) {
	if d.Size > limit {
		return nil, fmt.Errorf("%s is over the limit of %s", d.Digest, Size(limit))
	}
	var data bytes.Buffer
	err := copyTo(ctx, &data, s, d)
	return data.Bytes(), err
}

func copyTo(ctx context.Context, w io.Writer, s store, d v1.Descriptor) error {
	content, err := s.open(ctx, d)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	_, err = io.Copy(w, content)
	return err
}

// interruptible stops reading when its context ends.
type interruptible struct {
	io.ReadCloser
	ctx context.Context
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.ReadCloser.Read(p)
}

type checker struct {
	io.ReadCloser
	want v1.Descriptor
	hash hash.Hash
	size int64
}

func checked(ctx context.Context, content io.ReadCloser, want v1.Descriptor) io.ReadCloser {
	return &checker{ReadCloser: interruptible{content, ctx}, want: want, hash: sha256.New()}
}

func (c *checker) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.hash.Write(p[:n])
	c.size += int64(n)
	if c.size > c.want.Size || err == io.EOF && (c.size != c.want.Size || sum(c.hash) != c.want.Digest) {
		return 0, fmt.Errorf("its content was altered: it does not match %s", c.want.Digest)
	}
	return n, err
}

// built is a store of one image in memory.
type built struct{ v1.Image }

func (b built) open(_ context.Context, d v1.Descriptor) (io.ReadCloser, error) {
	if isManifest(d) {
		manifest, err := b.RawManifest()
		return io.NopCloser(bytes.NewReader(manifest)), err
	}
	layer, err := b.LayerByDigest(d.Digest)
	if err != nil {
		return nil, err
	}
	return layer.Compressed()
}

// overlay is a store with one more manifest.
type overlay struct {
	store
	digest   v1.Hash
	manifest []byte
}

func withManifest(s store, mediaType types.MediaType, manifest []byte) (store, v1.Descriptor) {
	d := v1.Descriptor{MediaType: mediaType, Digest: digestOf(manifest), Size: int64(len(manifest))}
	return overlay{s, d.Digest, manifest}, d
}

func (o overlay) open(ctx context.Context, d v1.Descriptor) (io.ReadCloser, error) {
	if d.Digest == o.digest {
		return io.NopCloser(bytes.NewReader(o.manifest)), nil
	}
	return o.store.open(ctx, d)
}
