package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/config"

	"github.com/omnebula/omnebula/internal/imagefactory"
	"github.com/omnebula/omnebula/internal/release"
)

// The manifests that every bundle holds.
const (
	certManagerFile = "cert-manager.yaml"
	operatorFile    = release.OperatorFile
)

// Where the pinned releases are published. cert-manager's version is the one that clusterctl installs.
const (
	CoreURL        = "https://github.com/kubernetes-sigs/cluster-api/releases/download/" + release.CoreVersion
	OperatorURL    = "https://github.com/kubernetes-sigs/cluster-api-operator/releases/download/" + release.OperatorVersion + "/" + operatorFile
	CertManagerURL = "https://github.com/cert-manager/cert-manager/releases/download/" + config.CertManagerDefaultVersion + "/" + certManagerFile
)

// CertManagerSHA256 is the checksum of what CertManagerURL names, which is v1.21.1.
const CertManagerSHA256 = "5f6a499b8c1857d57f560f536e0dcc830914b45c420899fe7ad0692c8624e408"

// Contents says what goes into a bundle. A location is a path or a URL.
type Contents struct {
	// Dist is the folder that `make release` wrote.
	Dist string
	// Core is the location of a folder with core's components and metadata, and Operator and CertManager those of
	// manifests. If empty, they are the pinned releases.
	Core, Operator, CertManager string
	// Images are packed besides those that the providers and manifests name.
	Images []string
	// Charts are locations of packed charts, or oci:// references with a version.
	Charts []string
	// Programs and Files are locations. A local folder is packed whole.
	Programs, Files []string
	// Archives adds the release's archives of programs for Linux, which a seed runs, as files/release/.
	Archives bool
	// Talos are the builds for a mirror of the Image Factory, and TalosAssets what is packed of each.
	Talos       []imagefactory.Image
	TalosAssets TalosAssets
	// Platforms are those that are kept of an image with several. If empty, all are.
	Platforms []v1.Platform

	Mirrors Mirrors
	Access  Access
}

// Create writes a bundle and returns its digest. If it fails, whatever was at output is still there.
func Create(ctx context.Context, output string, c Contents, log io.Writer) (digest v1.Hash, err error) {
	f, err := newFetcher(c.Access, c.Mirrors)
	if err != nil {
		return digest, err
	}
	err = writeAtomically(output, 0o644, func(file *os.File) error {
		p := &packer{fetcher: f, platforms: c.Platforms, log: log, places: places{}}
		if p.archive, err = newWriter(file); err != nil {
			return err
		}
		if err := p.addAll(ctx, c); err != nil {
			return explain(err)
		}
		digest, err = p.archive.finish(p.index)
		return err
	})
	return digest, err
}

// packer fills an archive.
type packer struct {
	fetcher
	platforms []v1.Platform
	log       io.Writer

	archive *writer
	index   Index
	places  places
}

// addAll leaves the upstream images to the end, so that a mistyped argument does not cost their download.
func (p *packer) addAll(ctx context.Context, c Contents) error {
	if err := p.addRelease(ctx, dist(c.Dist)); err != nil {
		return err
	}
	if c.Archives {
		if err := p.addArchives(ctx, dist(c.Dist)); err != nil {
			return err
		}
	}
	if err := p.addExtras(ctx, c); err != nil {
		return err
	}
	if err := p.addTalosImages(ctx, c.Talos, c.TalosAssets); err != nil {
		return err
	}
	images, err := p.addCore(ctx, cmp.Or(c.Core, CoreURL))
	if err != nil {
		return err
	}
	for _, m := range []struct{ name, location string }{
		{operatorFile, cmp.Or(c.Operator, OperatorURL)}, {certManagerFile, cmp.Or(c.CertManager, CertManagerURL)},
	} {
		named, err := p.addManifest(ctx, m.name, m.location)
		if err != nil {
			return fmt.Errorf("adding %s: %w", m.name, err)
		}
		images = append(images, named...)
	}
	for _, image := range slices.Concat(c.Images, images) {
		if err := p.addImage(ctx, image); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) addExtras(ctx context.Context, c Contents) error {
	for _, extra := range []struct {
		kind      Kind
		locations []string
	}{{Chart, c.Charts}, {Program, c.Programs}, {File, c.Files}} {
		for _, location := range extra.locations {
			if err := p.addExtra(ctx, extra.kind, location); err != nil {
				return fmt.Errorf("adding the %s %s: %w", extra.kind, baseName(location), err)
			}
		}
	}
	return nil
}

func (p *packer) addExtra(ctx context.Context, kind Kind, location string) error {
	if kind == Chart {
		return p.addChart(ctx, location)
	}
	if info, err := os.Stat(location); err == nil && info.IsDir() {
		return p.addFolder(ctx, kind, location)
	}
	return p.addFile(ctx, Item{Kind: kind, Name: baseName(location), Executable: kind == Program}, location)
}

func (p *packer) addFolder(ctx context.Context, kind Kind, folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	files := os.DirFS(folder)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := fs.Stat(files, name)
		if err != nil {
			return err
		}
		if own, err := p.archive.file.Stat(); err != nil || os.SameFile(info, own) {
			return cmp.Or(err, errors.New("the bundle cannot be written into a folder that it holds"))
		}
		item := Item{Kind: kind, Name: path.Join(filepath.Base(folder), name), Executable: info.Mode()&0o100 != 0}
		return p.addFile(ctx, item, filepath.Join(folder, name))
	})
}

func (p *packer) addFile(ctx context.Context, item Item, location string) error {
	content, size, err := p.open(ctx, location)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return p.addContent(item, "", io.TeeReader(content, p.announce(item, size)))
}

func (p *packer) addContent(item Item, mediaType types.MediaType, content io.Reader) error {
	d, err := p.archive.addBlob(mediaType, content)
	if err != nil {
		return err
	}
	return p.list(item.holding(d))
}

func (p *packer) announce(item Item, size int64) *progress {
	return startProgress(p.log, fmt.Sprintf("Adding %s %s", item.Kind, item), size)
}

func (p *packer) list(item Item) error {
	if !slices.Contains(p.index.Items, item) {
		p.index.Items = append(p.index.Items, item)
	}
	return p.places.claim(item)
}
