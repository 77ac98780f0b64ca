package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/url"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/imagefactory"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// notImported is the ID of an image that is yet to be made.
const notImported = -1

// imageFrom returns the image that a source names, or what is known of the one that would be imported.
// The cluster may be nil.
func (f finder) imageFrom(ctx context.Context, source infrav1.OpenNebulaImageSource, cluster *clusterv1.Cluster) (one.Surveyed, bool) {
	if !source.Imported() {
		return f.named(images, f.survey.Images, source.Reference())
	}
	address, talos, known := f.addressOf(source, f.objects.talosVersionOf(cluster))
	datastore, usable := f.named(imageDatastores, f.survey.Datastores, ptr.Deref(source.Datastore, infrav1.OpenNebulaReference{Name: "default"}))
	if !known || !usable {
		return one.Surveyed{}, false
	}
	for _, image := range f.survey.Images.Own() {
		if image.Path == address && image.DatastoreID == datastore.ID {
			return image, f.usable(images, f.survey.Images.Noun, image, nil)
		}
	}
	sizeMB := f.checkDownload(ctx, address, talos)
	if sizeMB > datastore.FreeMB {
		f.Failf(DatastoreCheck, "free some space, or name another datastore", "datastore %q has %s MiB free, too little for %s",
			datastore.Name, number(datastore.FreeMB), withoutSecrets(address))
	}
	if f.first(fmt.Sprint("create images in ", datastore.ID)) {
		f.reportRight(f.session.MayCreateImage(ctx, datastore.ID), "IMAGE", fmt.Sprintf("images in datastore %q", datastore.Name))
	}
	if f.first(fmt.Sprint("import ", address, " into ", datastore.ID)) {
		f.needed[one.Counter{Section: one.DatastoreQuota, ID: datastore.ID, Name: "IMAGES"}]++
		f.needed[one.Counter{Section: one.DatastoreQuota, ID: datastore.ID, Name: "SIZE"}] += sizeMB
	}
	return one.Surveyed{Object: one.Object{ID: notImported, Name: withoutSecrets(address)}, DatastoreID: datastore.ID, SizeMB: sizeMB}, true
}

// addressOf returns where a source is downloaded from, and the factory's image if it is one.
func (f finder) addressOf(source infrav1.OpenNebulaImageSource, clusterVersion string) (address string, talos *imagefactory.Image, known bool) {
	address = source.URL
	if t := source.Talos; t != nil {
		talos = &imagefactory.Image{
			Factory: t.FactoryURL, Version: cmp.Or(t.Version, clusterVersion), Architecture: t.Architecture,
			Schematic: imagefactory.Schematic{Extensions: t.Extensions},
		}
		if talos.Version == "" {
			f.Failf(ImageCheck, "set talos.version in the image", "neither the image nor an OmniControlPlane gives a Talos version")
			return "", nil, false
		}
		address = talos.DiskURL()
	}
	if version := imagefactory.VersionOf(address); version != "" && clusterVersion != "" && upgrade.Compare(version, clusterVersion) > 0 {
		f.Failf(ImageCheck, "use an image of "+clusterVersion+" or older", "the image has Talos %s, which is newer than the cluster's", version)
		return "", nil, false
	}
	return address, talos, true
}

func (o *Objects) talosVersionOf(cluster *clusterv1.Cluster) string {
	if cluster == nil {
		return ""
	}
	if controlPlane := find(o.omniControlPlanes, cluster.Namespace, controlplanev1.NameOfOmniControlPlane(cluster)); controlPlane != nil {
		return controlPlane.Spec.Talos.Tag()
	}
	return ""
}

// withoutSecrets drops the parts of a URL that may sign it.
func withoutSecrets(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "the URL"
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
}
