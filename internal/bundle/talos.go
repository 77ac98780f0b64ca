package bundle

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/omnebula/omnebula/internal/imagefactory"
)

// mirrorFolder is the folder among a bundle's files that a web server turns into a mirror of the Image Factory.
const mirrorFolder = "factory"

// addTalos packs a disk image under the factory's own path, with its checksum beside it.
func (p *packer) addTalos(ctx context.Context, image imagefactory.Image) error {
	if factory := p.mirrors.apply(strings.TrimRight(image.Factory, "/")); isURL(factory) {
		if err := imagefactory.Register(ctx, p.client, factory, image.Schematic); err != nil && !errors.Is(err, imagefactory.ErrRefused) {
			return err
		}
	}
	content, size, err := p.open(ctx, image.DiskURL())
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	disk := Item{Kind: File, Name: path.Join(mirrorFolder, image.DiskPath())}
	sum := sha1.New()
	if err := p.addContent(disk, "", io.TeeReader(content, io.MultiWriter(sum, p.announce(disk, size)))); err != nil {
		return err
	}
	line := fmt.Sprintf("%x  %s\n", sum.Sum(nil), path.Base(disk.Name))
	return p.addContent(Item{Kind: File, Name: disk.Name + imagefactory.ChecksumSuffix}, "", strings.NewReader(line))
}

func (p *packer) addTalosImages(ctx context.Context, images []imagefactory.Image) error {
	for _, image := range images {
		if err := image.Validate(); err != nil {
			return err
		}
	}
	for _, image := range images {
		if err := p.addTalos(ctx, image); err != nil {
			return fmt.Errorf("adding Talos %s for %s: %w", image.Tag(), image.Arch(), err)
		}
	}
	return nil
}
