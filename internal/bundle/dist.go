package bundle

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/blang/semver/v4"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/omnebula/omnebula/internal/release"
)

// dist is the folder that `make release` writes. As a store, it holds the manager's image.
type dist string

func (d dist) layout() string { return filepath.Join(string(d), "oci", "manager") }

func (d dist) open(ctx context.Context, wanted v1.Descriptor) (io.ReadCloser, error) {
	file, err := os.Open(filepath.Join(d.layout(), "blobs", wanted.Digest.Algorithm, wanted.Digest.Hex))
	if err != nil {
		return nil, err
	}
	return checked(ctx, file, wanted), nil
}

// managerImage describes the image, whose tag is the release's version.
func (d dist) managerImage(ctx context.Context) (Item, error) {
	data, err := fetcher{}.read(ctx, filepath.Join(d.layout(), "index.json"))
	if err != nil {
		return Item{}, fmt.Errorf("%s is not a folder that `make release` wrote: %w", d, err)
	}
	index, err := v1.ParseIndexManifest(bytes.NewReader(data))
	if err != nil {
		return Item{}, fmt.Errorf("reading the image in %s: %w", d.layout(), err)
	}
	if len(index.Manifests) != 1 {
		return Item{}, fmt.Errorf("%s holds %d images, not one", d.layout(), len(index.Manifests))
	}
	version := index.Manifests[0].Annotations[ocispec.AnnotationRefName]
	number, prefixed := strings.CutPrefix(version, "v")
	if _, err := semver.Parse(number); err != nil || !prefixed {
		return Item{}, fmt.Errorf("the image in %s has the version %q, which does not look like v1.2.3", d.layout(), version)
	}
	item := Item{Kind: Image, Name: path.Base(release.ManagerImage("")), Tag: version}.holding(index.Manifests[0])
	return item, item.validate()
}

// providers names those of Omnebula's providers that the release has, without their files.
func (d dist) providers(version string) []release.Provider {
	var found []release.Provider
	for _, kind := range []clusterctlv1.ProviderType{
		clusterctlv1.InfrastructureProviderType, clusterctlv1.BootstrapProviderType,
		clusterctlv1.ControlPlaneProviderType, clusterctlv1.AddonProviderType,
	} {
		p := release.Provider{Name: release.Name, Type: kind, Version: version}
		if _, err := os.Stat(filepath.Join(string(d), p.Label())); err == nil {
			found = append(found, p)
		}
	}
	return found
}

// addArchives lays out the Linux archives and their checksums as a release's assets are.
func (p *packer) addArchives(ctx context.Context, d dist) error {
	const folder = "release"
	assets := filepath.Join(string(d), "assets")
	names, err := fs.Glob(os.DirFS(assets), release.ArchiveName(p.index.Version, "linux", "*"))
	if err != nil || len(names) == 0 {
		return fmt.Errorf("%s has no programs for Linux: run `make release` with linux among the OSES, or pass --seed-programs=false", assets)
	}
	var checksums bytes.Buffer
	for _, name := range names {
		if err := p.addFile(ctx, Item{Kind: File, Name: path.Join(folder, name)}, filepath.Join(assets, name)); err != nil {
			return fmt.Errorf("adding %s: %w", name, err)
		}
		fmt.Fprintf(&checksums, "%s  %s\n", p.index.Items[len(p.index.Items)-1].Digest.Hex, name)
	}
	return p.addContent(Item{Kind: File, Name: path.Join(folder, release.ChecksumsFile)}, "", &checksums)
}

// ImageVersion returns the version of the manager's image in a release's folder, or "" if it has none.
func ImageVersion(ctx context.Context, folder string) string {
	item, _ := dist(folder).managerImage(ctx)
	return item.Tag
}

// PushImage sends the manager's image alone from a release's folder, as Push would, and returns its new name.
func PushImage(ctx context.Context, folder string, o PushOptions) (string, error) {
	item, err := dist(folder).managerImage(ctx)
	if err != nil {
		return "", err
	}
	return o.Target.Reference(item), publish(ctx, dist(folder), []Item{item}, o, func() error {
		if err := verify(ctx, dist(folder), item.descriptor(), map[v1.Hash]bool{}, io.Discard); err != nil {
			return fmt.Errorf("verifying the image in %s: %w", folder, err)
		}
		return nil
	})
}
