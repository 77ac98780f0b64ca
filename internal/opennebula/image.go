package opennebula

import (
	"context"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ImageState is OpenNebula's number for the state of an image.
type ImageState int

// The states that matter to an image which is not persistent.
const (
	ImageInit     ImageState = 0
	ImageReady    ImageState = 1
	ImageUsed     ImageState = 2
	ImageDisabled ImageState = 3
	ImageLocked   ImageState = 4
	ImageError    ImageState = 5
	ImageDeleting ImageState = 7
	// ImageLockedUsed is ImageLocked with VMs that wait for the copy.
	ImageLockedUsed ImageState = 9
)

// Image is an image in a datastore.
type Image struct {
	Object
	State      ImageState `xml:"STATE"`
	SizeMiB    int64      `xml:"SIZE"`
	Registered int64      `xml:"REGTIME"`
	// VMs are the IDs of the VMs that have a disk made from it.
	VMs []int `xml:"VMS>ID"`
}

// Copying reports whether OpenNebula is still downloading the image.
func (i Image) Copying() bool {
	return i.State == ImageInit || i.State == ImageLocked || i.State == ImageLockedUsed
}

// Complaint is why the image is in ERROR, without the time that OpenNebula puts first.
func (i Image) Complaint() string {
	text := i.Template.Get("ERROR")
	if stamp, rest, found := strings.Cut(text, " : "); found {
		if _, err := time.Parse(time.ANSIC, stamp); err == nil {
			text = rest
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

// OwnImage returns the user's own image of that name as it is now, or nil if there is none.
// The list that it takes also serves ImageNamed.
func (s *Session) OwnImage(ctx context.Context, name string) (*Image, error) {
	inventory, err := s.Inventory()
	if err != nil {
		return nil, err
	}
	var pool struct {
		XMLName xml.Name `xml:"IMAGE_POOL"`
		Images  []Image  `xml:"IMAGE"`
	}
	if err := s.limited(ctx, func() error { return s.client.read(ctx, &pool, s.images.method, allVisible, anyID, anyID) }); err != nil {
		return nil, err
	}
	var own *Image
	seen := &listing{at: time.Now()}
	for _, image := range pool.Images {
		seen.objects = append(seen.objects, image.Object)
		if image.Name == name && image.OwnerID == inventory.userID {
			own = &image
		}
	}
	s.images.latest.Store(seen)
	return own, nil
}

// CreateImage starts an import. OpenNebula refuses it if the user has an image of the name.
func (s *Session) CreateImage(ctx context.Context, image Template, datastore int) error {
	text, err := image.XML()
	if err != nil {
		return err
	}
	return s.changeImage(ctx, "one.image.allocate", text, datastore)
}

// MergeIntoImage sets attributes in one step, and leaves all others as they are.
func (s *Session) MergeIntoImage(ctx context.Context, id int, attributes Template) error {
	const merge = 1
	text, err := attributes.XML()
	if err != nil {
		return err
	}
	return s.changeImage(ctx, "one.image.update", id, text, merge)
}

// DeleteImage removes an image. OpenNebula refuses it while it is copied, and while any VM uses it.
func (s *Session) DeleteImage(ctx context.Context, id int) error {
	const force = false
	return s.changeImage(ctx, "one.image.delete", id, force)
}

func (s *Session) changeImage(ctx context.Context, method string, args ...any) error {
	return s.limited(ctx, func() error {
		_, err := s.client.call(ctx, method, args...)
		return err
	})
}

// DatastoreNamed finds a visible datastore. Their names are unique.
func (s *Session) DatastoreNamed(ctx context.Context, name string) (Object, error) {
	var pool struct {
		XMLName    xml.Name `xml:"DATASTORE_POOL"`
		Datastores []Object `xml:"DATASTORE"`
	}
	if err := s.limited(ctx, func() error { return s.client.read(ctx, &pool, "one.datastorepool.info") }); err != nil {
		return Object{}, err
	}
	if i := slices.IndexFunc(pool.Datastores, func(o Object) bool { return o.Name == name }); i >= 0 {
		return pool.Datastores[i], nil
	}
	return Object{}, &Error{Kind: NotFound, Message: fmt.Sprintf("the user sees no datastore named %q", name)}
}
