package bundle

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Verify reads all content, and checks that the bundle holds what its index lists and nothing else.
func (b *Bundle) Verify(ctx context.Context, log io.Writer) error {
	var size int64
	for _, e := range b.blobs {
		size += e.size
	}
	p := startProgress(log, "Verifying the bundle", size)
	good := map[v1.Hash]bool{}
	for _, item := range b.Items {
		if err := verify(ctx, b, item.descriptor(), good, p); err != nil {
			return fmt.Errorf("verifying %s %s in %s: %w", item.Kind, item, b.file.Name(), err)
		}
	}
	if strays := len(b.blobs) - len(good); strays > 0 {
		return fmt.Errorf("%s was altered: its index does not account for %d of its blobs", b.file.Name(), strays)
	}
	return nil
}

// verify reads all that root names, except what is known to be good.
func verify(ctx context.Context, s store, root v1.Descriptor, good map[v1.Hash]bool, p io.Writer) error {
	all, err := closure(ctx, s, root)
	if err != nil {
		return err
	}
	for _, d := range all {
		if !good[d.Digest] {
			if err := copyTo(ctx, p, s, d); err != nil {
				return err
			}
			good[d.Digest] = true
		}
	}
	return nil
}

// SizeOf is the size of all of an item's content, some of which other items may share.
func (b *Bundle) SizeOf(ctx context.Context, item Item) (Size, error) {
	all, err := closure(ctx, b, item.descriptor())
	return Size(totalSize(all)), err
}

func totalSize(all []v1.Descriptor) (size int64) {
	for _, d := range all {
		size += d.Size
	}
	return size
}

// Unpack verifies the bundle, then writes its programs, files and manifests to folders of those names in dir.
func (b *Bundle) Unpack(ctx context.Context, dir string, log io.Writer) error {
	if err := b.Verify(ctx, log); err != nil {
		return err
	}
	for _, item := range b.Items {
		if !item.Kind.onDisk() {
			continue
		}
		path, mode := filepath.Join(dir, item.String()), os.FileMode(0o644)
		if item.Executable {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		p := startProgress(log, "Writing "+path, item.Size)
		if err := writeAtomically(path, mode, func(file *os.File) error {
			return copyTo(ctx, io.MultiWriter(file, p), b, item.descriptor())
		}); err != nil {
			return err
		}
	}
	return nil
}
