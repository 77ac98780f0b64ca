package imagefactory

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

const (
	// PublicURL is the factory that Sidero Labs runs.
	PublicURL = "https://factory.talos.dev"
	// ChecksumSuffix names the file that a mirror keeps beside each asset, in the form that sha1sum writes.
	// SHA-1 is the strongest that OpenNebula verifies. A factory has no such file.
	ChecksumSuffix = ".sha1"

	versionSyntax = `\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)\.\d+)?`
)

var (
	versionPattern = regexp.MustCompile(`^v?` + versionSyntax + `$`)
	assetPattern   = regexp.MustCompile(`/image/[0-9a-f]{64}/v?(` + versionSyntax + `)/[^/]+$`)
)

// Image is one build of Talos at one factory or mirror.
type Image struct {
	// Factory is a base URL.
	Factory   string
	Schematic Schematic
	// Version may have a leading v.
	Version string
	// Architecture is amd64 if empty.
	Architecture string
}

// Validate refuses what no factory serves.
func (i Image) Validate() error {
	switch {
	case !versionPattern.MatchString(i.Version):
		return fmt.Errorf("the Talos version %q does not look like v1.12.6", i.Version)
	case i.Arch() != "amd64" && i.Arch() != "arm64":
		return fmt.Errorf("the architecture %q is neither amd64 nor arm64", i.Architecture)
	}
	return i.Schematic.validate()
}

// Arch is the architecture, with its default.
func (i Image) Arch() string { return cmp.Or(i.Architecture, "amd64") }

// Tag is the version with its leading v.
func (i Image) Tag() string { return "v" + strings.TrimPrefix(i.Version, "v") }

// DiskPath is the place of the disk image for OpenNebula below a base URL. It is qcow2, which is
// small and needs no decompressor on OpenNebula's front-end.
func (i Image) DiskPath() string { return i.path("opennebula-" + i.Arch() + ".qcow2") }

// DiskURL is that of the disk image for OpenNebula.
func (i Image) DiskURL() string { return join(i.Factory, i.DiskPath()) }

// KernelURL is that of the kernel, for booting from a network.
func (i Image) KernelURL() string { return join(i.Factory, i.NetbootPaths()[0]) }

// InitramfsURL is that of the initramfs, which holds the extensions.
func (i Image) InitramfsURL() string { return join(i.Factory, i.NetbootPaths()[1]) }

// NetbootPaths are the places of the kernel and of the initramfs below a base URL.
func (i Image) NetbootPaths() [2]string {
	return [2]string{i.path("kernel-" + i.Arch()), i.path("initramfs-" + i.Arch() + ".xz")}
}

// URL is that of an asset's path.
func (i Image) URL(path string) string { return join(i.Factory, path) }

func (i Image) path(asset string) string {
	return "image/" + i.Schematic.ID() + "/" + i.Tag() + "/" + asset
}

func join(base, path string) string { return strings.TrimRight(base, "/") + "/" + path }

// VersionOf returns the Talos version in the URL of a factory's asset, or "" for any other URL.
func VersionOf(url string) string {
	path, _, _ := strings.Cut(url, "?")
	if match := assetPattern.FindStringSubmatch(path); match != nil {
		return "v" + match[1]
	}
	return ""
}
