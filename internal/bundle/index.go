// Package bundle carries a release across an air gap: it packs one archive, checks it, and fills a registry from it.
//
// A bundle is an uncompressed tar file. Its entries are, in this order:
//
//	omnebula-bundle       the format's version
//	blobs/sha256/<hex>    each piece of content, once, named by its digest
//	index.json            an Index
//	index.json.sha256     the index's digest, which thereby covers everything
package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
)

const (
	formatVersion = "1"

	versionEntry  = "omnebula-bundle"
	blobPrefix    = "blobs/sha256/"
	indexEntry    = "index.json"
	checksumEntry = "index.json.sha256"

	// What is read into memory whole is bounded.
	maxIndexSize       = 4 << 20
	maxOCIManifestSize = 4 << 20
	maxYAMLSize        = 16 << 20
	maxBlobs           = 100_000
)

// Kind says what an Item is, and so where it goes.
type Kind string

// The kinds that Push sends to a registry.
const (
	Image    Kind = "image"
	Chart    Kind = "chart"
	Provider Kind = "provider"
)

// The kinds that Unpack writes to disk.
const (
	Manifest Kind = "manifest"
	Program  Kind = "program"
	File     Kind = "file"
)

func (k Kind) inRegistry() bool { return k == Image || k == Chart || k == Provider }
func (k Kind) onDisk() bool     { return k == Manifest || k == Program || k == File }

// Index lists a bundle's content.
type Index struct {
	// Version is the version of Omnebula's providers.
	Version string `json:"version"`
	Items   []Item `json:"items"`
}

// Item is one thing in a bundle.
type Item struct {
	Kind Kind `json:"kind"`
	// Name is a repository below the registry's prefix, or a file's relative path.
	Name string `json:"name"`
	// Tag is empty for files, and for images that are named by digest alone.
	Tag string `json:"tag,omitempty"`
	// Source is an image's reference as manifests spell it.
	Source string `json:"source,omitempty"`
	// Executable is a file's mode.
	Executable bool `json:"executable,omitempty"`
	// Provider is set for that kind alone.
	Provider *ProviderID `json:"provider,omitempty"`

	// Digest, Size and MediaType describe a file, or an OCI manifest that names the rest.
	Digest    v1.Hash         `json:"digest"`
	Size      int64           `json:"size"`
	MediaType types.MediaType `json:"mediaType,omitempty"`
}

// ProviderID names a Cluster API provider.
type ProviderID struct {
	Name string                    `json:"name"`
	Type clusterctlv1.ProviderType `json:"type"`
}

// String is the item's place below a registry's prefix, or below the folder that it is unpacked to.
func (i Item) String() string {
	switch {
	case i.Kind.onDisk():
		return path.Join(string(i.Kind)+"s", i.Name)
	case i.Tag == "":
		return i.Name + "@" + i.Digest.String()
	default:
		return i.Name + ":" + i.Tag
	}
}

func (i Item) namedByDigest() bool { return strings.Contains(i.Source, "@") }

func (i Item) descriptor() v1.Descriptor {
	return v1.Descriptor{Digest: i.Digest, Size: i.Size, MediaType: i.MediaType}
}

func (i Item) holding(d v1.Descriptor) Item {
	i.Digest, i.Size, i.MediaType = d.Digest, d.Size, d.MediaType
	return i
}

// The grammar of the OCI distribution specification.
var (
	repositoryPattern = regexp.MustCompile(`^[a-z0-9]+((\.|_|__|-+|/)[a-z0-9]+)*$`)
	tagPattern        = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
)

func (i Item) validate() error {
	switch {
	case i.Kind.onDisk():
		if !fs.ValidPath(i.Name) || i.Name == "." || strings.Contains(i.Name, `\`) || strings.ContainsFunc(i.Name, unicode.IsControl) {
			return fmt.Errorf("%q is not a plain relative path", i.Name)
		}
	case !i.Kind.inRegistry():
		return fmt.Errorf("%q is of the unknown kind %q", i.Name, i.Kind)
	case !repositoryPattern.MatchString(i.Name):
		return fmt.Errorf("%q is not a valid repository name", i.Name)
	case !tagPattern.MatchString(i.Tag) && (i.Tag != "" || i.Kind != Image):
		return fmt.Errorf("%s %s has the invalid tag %q", i.Kind, i.Name, i.Tag)
	case (i.Kind == Provider) != (i.Provider != nil):
		return fmt.Errorf("%s %s: every provider, and nothing else, has a provider's name and type", i.Kind, i.Name)
	}
	return nil
}

func (x Index) validate() error {
	if len(x.Items) == 0 {
		return errors.New("it lists nothing")
	}
	taken := places{}
	for _, item := range x.Items {
		if err := taken.claim(item); err != nil {
			return err
		}
	}
	return nil
}

// places says which content goes where.
type places map[string]v1.Hash

func (p places) claim(item Item) error {
	if digest, taken := p[item.String()]; taken && digest != item.Digest {
		return fmt.Errorf("two different %ss would both become %s", item.Kind, item)
	}
	p[item.String()] = item.Digest
	return item.validate()
}

func (x Index) ofKind(kind Kind) []Item {
	var items []Item
	for _, item := range x.Items {
		if item.Kind == kind {
			items = append(items, item)
		}
	}
	return items
}
