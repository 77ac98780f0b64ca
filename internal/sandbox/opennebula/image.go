package opennebula

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

type imageState int

const (
	imageInit   imageState = 0
	imageReady  imageState = 1
	imageUsed   imageState = 2
	imageLocked imageState = 4
	imageError  imageState = 5
)

type image struct {
	record
	download
	path       string
	datastore  *datastore
	state      imageState
	registered time.Time
	// vms holds the IDs of the VMs with a disk made from the image.
	vms map[int]bool
}

// readImageSource runs before imageAllocate, while other calls go on.
func readImageSource(ctx context.Context, req *request) error {
	attributes, err := template.Parse(req.text(1))
	if err == nil {
		req.download, err = fetchImage(ctx, attributes)
	}
	return err
}

func (c *cloud) imageAllocate(req *request) (any, error) {
	attributes, err := template.Parse(req.text(1))
	if err != nil {
		return nil, err
	}
	store, err := c.datastores.get(req.number(2), req.caller, use)
	if err != nil {
		return nil, err
	}
	if store.storeType == systemStore {
		return nil, cannotAllocate(imageKind, invalid("New images can only be allocated in a files or image datastore."))
	}
	if err := req.caller.mayCreate(imageKind); err != nil {
		return nil, err
	}
	if _, ok := attributes.Lookup("SOURCE"); ok && !req.caller.admin() {
		return nil, forbid(req.caller, "Template includes a restricted attribute SOURCE.")
	}
	if attributes.Get("PATH") == "" && atoi(attributes.Get("SIZE")) <= 0 {
		return nil, invalid("Cannot parse image SIZE: Wrong number or missing SIZE attribute.")
	}
	imageType := strings.ToUpper(attributes.Get("TYPE"))
	img := c.newImage(req.caller, store, req.download, attributes)
	wanted := amounts{}
	wanted.addImage(img)
	if err := c.checkQuota(req.caller, wanted); err != nil {
		return nil, err
	}
	if err := c.images.checkNewName(img.name, req.caller); err != nil {
		return nil, cannotAllocate(imageKind, err)
	}
	if store.storeType == fileStore && !slices.Contains([]string{"KERNEL", "RAMDISK", "CONTEXT"}, imageType) {
		return nil, cannotAllocate(imageKind, invalid("Only IMAGES of type KERNEL, RAMDISK and CONTEXT can be registered in a FILE_DS datastore"))
	}
	return c.images.add(img), nil
}

func (c *cloud) newImage(owner *user, store *datastore, source download, attributes template.Template) *image {
	given := attributes.Take("NAME", "PATH", "TYPE", "SIZE")
	attributes.Set("DEV_PREFIX", cmp.Or(attributes.Get("DEV_PREFIX"), "sd"))
	if given.Get("PATH") == "" {
		source.sizeMB = atoi(given.Get("SIZE"))
	}
	return &image{
		record:     record{newObject(given.Get("NAME"), owner), attributes},
		download:   source,
		path:       given.Get("PATH"),
		datastore:  store,
		state:      imageLocked,
		registered: c.now,
		vms:        map[int]bool{},
	}
}

// advanceImage ends a copy that is due.
func (c *cloud) advanceImage(img *image) {
	if img.state != imageLocked || c.stalled[StepImageCopy] || c.now.Before(img.registered.Add(c.options.StepDelay)) {
		return
	}
	img.state = imageReady
	if c.fails(StepImageCopy) {
		img.failure = storageFailure
	}
	if img.failure != "" {
		img.state = imageError
		img.attributes.Set("ERROR", c.now.Format(time.ANSIC)+" : Error copying image in the datastore: "+img.failure)
	}
}

func (c *cloud) imageDelete(req *request) (any, error) {
	img, err := c.images.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	if force := req.flag(2); img.state == imageLocked && !force {
		return nil, refuse(codeInternal,
			"Image locked, use --force flag to remove the image. Force delete may leave some files on Datastore").about(img.id)
	}
	if len(img.vms) > 0 {
		return nil, refuse(codeAction, "Cannot delete image. There are %d VMs using it.", len(img.vms))
	}
	delete(c.images.byID, img.id)
	return img.id, nil
}

func (img *image) shownState() imageState {
	if img.state == imageReady && len(img.vms) > 0 {
		return imageUsed
	}
	return img.state
}

func (img *image) xml() string {
	state, previous, source, format := img.shownState(), img.shownState(), "", ""
	switch img.state {
	case imageLocked:
		previous = imageInit
	case imageReady:
		source, format = "dummy_path", img.format
	}
	return element("IMAGE", img.identityXML(), img.lockXML(), img.permissionsXML(),
		field("TYPE", 0), field("DISK_TYPE", 0), field("PERSISTENT", 0),
		timestamp("REGTIME", img.registered), timestamp("MODTIME", img.registered),
		cdata("SOURCE", source), cdata("PATH", img.path), cdata("FORMAT", format), cdata("FS", ""),
		field("SIZE", img.sizeMB), field("STATE", state), field("PREV_STATE", previous), field("RUNNING_VMS", len(img.vms)),
		field("CLONING_OPS", 0), field("CLONING_ID", -1), field("TARGET_SNAPSHOT", -1),
		field("DATASTORE_ID", img.datastore.id), field("DATASTORE", img.datastore.name),
		idList("VMS", sortedIDs(img.vms)), element("CLONES"), element("APP_CLONES"),
		img.templateXML(),
		element("SNAPSHOTS", cdata("ALLOW_ORPHANS", "NO"), cdata("CURRENT_BASE", "-1"), cdata("NEXT_SNAPSHOT", "0")),
		element("BACKUP_INCREMENTS"), element("BACKUP_DISK_IDS"))
}
