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

// TalosAssets chooses what is packed of each Talos image.
type TalosAssets struct {
	// Disk is the disk image for OpenNebula.
	Disk bool
	// Netboot is the kernel and the initramfs, for bare metal.
	Netboot bool
}

func (a TalosAssets) paths(image imagefactory.Image) (paths []string) {
	if a.Disk {
		paths = append(paths, image.DiskPath())
	}
	if netboot := image.NetbootPaths(); a.Netboot {
		paths = append(paths, netboot[:]...)
	}
	return paths
}

func (p *packer) addTalos(ctx context.Context, image imagefactory.Image, assets TalosAssets) error {
	if factory := p.mirrors.apply(strings.TrimRight(image.Factory, "/")); isURL(factory) {
		if err := imagefactory.Register(ctx, p.client, factory, image.Schematic); err != nil && !errors.Is(err, imagefactory.ErrRefused) {
			return err
		}
	}
	for _, asset := range assets.paths(image) {
		if err := p.addTalosAsset(ctx, image, asset); err != nil {
			return err
		}
	}
	return nil
}

// addTalosAsset packs a file under the factory's own path, with its checksum beside it.
func (p *packer) addTalosAsset(ctx context.Context, image imagefactory.Image, asset string) error {
	content, size, err := p.open(ctx, image.URL(asset))
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	file := Item{Kind: File, Name: path.Join(mirrorFolder, asset)}
	sum := sha1.New()
	if err := p.addContent(file, "", io.TeeReader(content, io.MultiWriter(sum, p.announce(file, size)))); err != nil {
		return err
	}
	line := fmt.Sprintf("%x  %s\n", sum.Sum(nil), path.Base(file.Name))
	return p.addContent(Item{Kind: File, Name: file.Name + imagefactory.ChecksumSuffix}, "", strings.NewReader(line))
}

func (p *packer) addTalosImages(ctx context.Context, images []imagefactory.Image, assets TalosAssets) error {
	for _, image := range images {
		if err := image.Validate(); err != nil {
			return err
		}
	}
	for _, image := range images {
		if err := p.addTalos(ctx, image, assets); err != nil {
			return fmt.Errorf("adding Talos %s for %s: %w", image.Tag(), image.Arch(), err)
		}
	}
	return nil
}
