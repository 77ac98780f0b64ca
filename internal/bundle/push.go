package bundle

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// PushOptions says where and how to push.
type PushOptions struct {
	Target Target
	// Overwrite lets a tag that names other content be moved.
	Overwrite bool
	Log       io.Writer
}

// Push verifies the bundle and sends its images, charts and providers. It skips what the registry has, so a second
// run resumes the first. No tag is written until all content is there, and the providers' tags are the last.
func (b *Bundle) Push(ctx context.Context, o PushOptions) error {
	items := slices.Concat(b.ofKind(Image), b.ofKind(Chart), b.ofKind(Provider))
	return publish(ctx, b, items, o, func() error { return b.Verify(ctx, o.Log) })
}

type publisher struct {
	PushOptions
	source store
	puller *remote.Puller
	pusher *remote.Pusher
}

// publish looks at the registry before it verifies, so that a wrong password does not cost the reading of the source.
func publish(ctx context.Context, source store, items []Item, o PushOptions, verify func() error) error {
	t, err := o.Target.transport()
	if err != nil {
		return err
	}
	p := publisher{PushOptions: o, source: source}
	if p.puller, err = remote.NewPuller(o.Target.remoteOptions(t)...); err != nil {
		return err
	}
	if p.pusher, err = remote.NewPusher(o.Target.remoteOptions(t)...); err != nil {
		return err
	}
	if err := p.each(ctx, items, p.checkTag); err != nil {
		return err
	}
	if err := verify(); err != nil {
		return err
	}
	if err := p.each(ctx, items, p.upload); err != nil {
		return err
	}
	return p.each(ctx, items, p.tag)
}

func (p publisher) each(ctx context.Context, items []Item, step func(context.Context, Item) error) error {
	for _, item := range items {
		if err := step(ctx, item); err != nil {
			return fmt.Errorf("pushing %s: %w", p.Target.Reference(item), explain(err))
		}
	}
	return nil
}

// lookUp returns the digest that a reference names, or the zero value if it names nothing.
func (p publisher) lookUp(ctx context.Context, reference name.Reference) (v1.Hash, error) {
	found, err := p.puller.Get(ctx, reference)
	if hasStatus(err, http.StatusNotFound) {
		return v1.Hash{}, nil
	}
	if err != nil {
		return v1.Hash{}, err
	}
	return found.Digest, nil
}

func (p publisher) checkTag(ctx context.Context, item Item) error {
	if item.Tag == "" || p.Overwrite {
		return nil
	}
	digest, err := p.lookUp(ctx, p.Target.repository(item).Tag(item.Tag))
	if err == nil && digest != (v1.Hash{}) && digest != item.Digest {
		return fmt.Errorf("the tag names other content (%s), which clusters may be using; --overwrite moves it", digest)
	}
	return err
}

func (p publisher) upload(ctx context.Context, item Item) error {
	repo := p.Target.repository(item)
	// A registry accepts a manifest only after all that it names.
	if digest, err := p.lookUp(ctx, repo.Digest(item.Digest.String())); err != nil {
		return err
	} else if digest == item.Digest {
		say(p.Log, "Skipping %s %s: the registry has it", item.Kind, item)
		return nil
	}
	all, err := closure(ctx, p.source, item.descriptor())
	if err != nil {
		return err
	}
	progress := startProgress(p.Log, fmt.Sprintf("Pushing %s %s", item.Kind, item), totalSize(all))
	for _, d := range all {
		if err := p.send(ctx, repo, content{ctx: ctx, source: p.source, d: d, progress: progress}); err != nil {
			return err
		}
	}
	return nil
}

func (p publisher) send(ctx context.Context, repo name.Repository, c content) error {
	if isManifest(c.d) {
		return p.pusher.Put(ctx, repo.Digest(c.d.Digest.String()), c)
	}
	layer, err := partial.CompressedToLayer(c)
	if err != nil {
		return err
	}
	return p.pusher.Upload(ctx, repo, layer) // It asks first whether the blob is there.
}

func (p publisher) tag(ctx context.Context, item Item) error {
	if item.Tag == "" {
		return nil
	}
	tag := p.Target.repository(item).Tag(item.Tag)
	// A registry with immutable tags refuses even to write the same again.
	if digest, err := p.lookUp(ctx, tag); err != nil || digest == item.Digest {
		return err
	}
	if err := p.pusher.Put(ctx, tag, content{ctx: ctx, source: p.source, d: item.descriptor()}); err != nil {
		return err
	}
	say(p.Log, "Tagged %s", tag)
	return nil
}

// content presents a blob or a manifest to the registry client.
type content struct {
	ctx      context.Context
	source   store
	d        v1.Descriptor
	progress io.Writer
}

func (c content) Digest() (v1.Hash, error)            { return c.d.Digest, nil }
func (c content) Size() (int64, error)                { return c.d.Size, nil }
func (c content) MediaType() (types.MediaType, error) { return c.d.MediaType, nil }
func (c content) RawManifest() ([]byte, error) {
	return readAll(c.ctx, c.source, c.d, maxOCIManifestSize)
}

func (c content) Compressed() (io.ReadCloser, error) {
	blob, err := c.source.open(c.ctx, c.d)
	return struct {
		io.Reader
		io.Closer
	}{io.TeeReader(blob, c.progress), blob}, err
}
