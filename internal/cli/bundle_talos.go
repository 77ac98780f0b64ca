package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/imagefactory"
)

// talosFlags choose the Talos images of a bundle.
type talosFlags struct {
	factory                             string
	versions, architectures, extensions []string
	assets                              []string
}

func addTalosFlags(cmd *cobra.Command) *talosFlags {
	t, flags := &talosFlags{}, cmd.Flags()
	flags.StringSliceVar(&t.versions, "talos", nil, "add Talos's images of these `VERSIONS`, for a mirror of the Image Factory")
	flags.StringSliceVar(&t.architectures, "talos-architecture", []string{"amd64"}, "the `ARCHITECTURES` of the Talos images")
	flags.StringSliceVar(&t.extensions, "talos-extensions", nil, "the system `EXTENSIONS` in the Talos images")
	flags.StringSliceVar(&t.assets, "talos-assets", []string{"disk", "netboot"}, "the `ASSETS` of each: disk for OpenNebula, netboot for bare metal")
	flags.StringVar(&t.factory, "image-factory", imagefactory.PublicURL, "the `LOCATION` of the Image Factory, or of a mirror")
	return t
}

func (t *talosFlags) images(cmd *cobra.Command) ([]imagefactory.Image, error) {
	if changed := cmd.Flags().Changed; len(t.versions) == 0 && (changed("talos-architecture") || changed("talos-extensions") || changed("talos-assets") || changed("image-factory")) {
		return nil, errors.New("--talos-architecture, --talos-extensions, --talos-assets and --image-factory need --talos VERSION")
	}
	if len(t.architectures) == 0 {
		return nil, errors.New("--talos-architecture needs amd64, arm64 or both")
	}
	var images []imagefactory.Image
	for _, version := range t.versions {
		for _, architecture := range t.architectures {
			images = append(images, imagefactory.Image{
				Factory: t.factory, Version: version, Architecture: architecture, Schematic: imagefactory.Schematic{Extensions: t.extensions},
			})
		}
	}
	return images, nil
}

func (t *talosFlags) chosenAssets() (bundle.TalosAssets, error) {
	if len(t.assets) == 0 || slices.ContainsFunc(t.assets, func(asset string) bool { return asset != "disk" && asset != "netboot" }) {
		return bundle.TalosAssets{}, errors.New("--talos-assets needs disk, netboot or both")
	}
	return bundle.TalosAssets{Disk: slices.Contains(t.assets, "disk"), Netboot: slices.Contains(t.assets, "netboot")}, nil
}
