package image

import (
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

// Index joins images of different platforms, so that one tag serves them all.
func Index(images ...v1.Image) (v1.ImageIndex, error) {
	var entries []mutate.IndexAddendum
	for _, img := range images {
		config, err := img.ConfigFile()
		if err != nil {
			return nil, err
		}
		entries = append(entries, mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return mutate.AppendManifests(empty.Index, entries...), nil
}

// WriteLayout writes an OCI layout whose one entry is content, an image or an index, under tag.
func WriteLayout(dir, tag string, content mutate.Appendable) error {
	_, err := layout.Write(dir, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{
		Add: content, Descriptor: v1.Descriptor{Annotations: map[string]string{ocispec.AnnotationRefName: tag}},
	}))
	if err != nil {
		return err
	}
	// The library makes layers private and the other files executable.
	return filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.Chmod(name, 0o644)
	})
}
