package opennebula

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/imagefactory"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
)

// These are stored in OpenNebula for good, as is what identifyImport derives.
const (
	imageMarkPrefix = "omnebula/v1/image/"
	holdPrefix      = "OMNEBULA_HOLD_"
	// holdReleased replaces a hold, because a merge cannot remove an attribute and a replacement could lose another's.
	holdReleased = "released"

	defaultDatastore = "default"
	maxStemLength    = 48
)

var notInStem = regexp.MustCompile(`[^a-z0-9]+`)

// importIdentity follows from what is imported and where to, so everyone who wants the same image asks for
// the same name, of which OpenNebula gives a user only one.
type importIdentity struct {
	url, checksum string
	datastore     infrav1.OpenNebulaReference
	// stem is for people to read.
	stem, digest string
}

// identifyImport needs a source with a URL or a Talos version.
func identifyImport(source infrav1.OpenNebulaImageSource) importIdentity {
	id := importIdentity{url: source.URL, checksum: strings.ToLower(source.Checksum), datastore: infrav1.OpenNebulaReference{Name: defaultDatastore}}
	file, _, _ := strings.Cut(source.URL, "?")
	stem := path.Base(file)
	if source.Talos != nil {
		image := factoryImage(*source.Talos)
		id.url, stem = image.DiskURL(), "talos-"+image.Tag()+"-"+image.Arch()
	}
	stem = notInStem.ReplaceAllString(strings.ToLower(stem), "-")
	if id.stem = strings.Trim(stem[:min(len(stem), maxStemLength)], "-"); id.stem == "" {
		id.stem = "image"
	}
	if source.Datastore != nil {
		id.datastore = *source.Datastore
	}
	datastore := "name " + id.datastore.Name
	if id.datastore.ID != nil {
		datastore = fmt.Sprintf("id %d", *id.datastore.ID)
	}
	id.digest = fmt.Sprintf("%.16x", sha256.Sum256([]byte(id.url+"\n"+id.checksum+"\n"+datastore)))
	return id
}

func factoryImage(talos infrav1.TalosImage) imagefactory.Image {
	return imagefactory.Image{
		Factory: talos.FactoryURL, Version: talos.Version, Architecture: talos.Architecture,
		Schematic: imagefactory.Schematic{Extensions: talos.Extensions},
	}
}

// name is the image's in OpenNebula.
func (id importIdentity) name() string { return "omnebula-" + id.stem + "-" + id.digest[:16] }

func (id importIdentity) mark() string { return imageMarkPrefix + id.digest }

// objectName is that of the OpenNebulaImage that the provider makes for a connection. Each shard has its own, so
// that none waits for another's manager, and all hold the one image.
func (id importIdentity) objectName(connection, shard string) string {
	return fmt.Sprintf("%s-%.6x", id.stem, sha256.Sum256([]byte(path.Join(id.digest, connection, shard))))
}

// redact drops the URL's query, which may be a signature, from what OpenNebula says.
func (id importIdentity) redact(text string) string {
	if _, query, _ := strings.Cut(id.url, "?"); query != "" {
		return strings.ReplaceAll(text, "?"+query, "")
	}
	return text
}

// holdOf names the attribute by which the object keeps others from deleting its image.
func holdOf(img *infrav1.OpenNebulaImage) string {
	return holdPrefix + strings.ToUpper(path.Base(ownership.Mark(img, img.Spec.OwnerID)))
}

func holdAttribute(img *infrav1.OpenNebulaImage) one.Template {
	return one.Template{}.With(holdOf(img), img.Namespace+"/"+img.Name)
}
