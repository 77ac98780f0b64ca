package seedvm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// marked lists the VMs with the record's mark. A list from another installation or user proves no absence.
func (l *launcher) marked(ctx context.Context) ([]one.VM, error) {
	inventory, err := l.session.ListVMs(ctx)
	if err != nil {
		return nil, err
	}
	if inventory.Installation != l.record.Installation {
		return nil, fmt.Errorf("the seed VM was made on %q, but %s now answers as %q: use the same OpenNebula and user",
			l.record.Installation, l.record.Connection, inventory.Installation)
	}
	return inventory.Labelled(l.record.mark()), nil
}

// ownImage returns the image that was imported for this seed, or nil.
func (l *launcher) ownImage(ctx context.Context) (*one.Image, error) {
	image, err := l.session.OwnImage(ctx, l.record.imageName())
	if image == nil || !slices.Contains(one.SplitLabels(image.Template.Get("LABELS")), l.record.mark()) {
		return nil, err
	}
	return image, err
}

// mayYetAppear reports whether a call that got no answer could still take effect.
func (l *launcher) mayYetAppear() bool {
	return l.record.Unanswered && time.Since(l.listenedUntil) < l.grace
}

// attempt makes a call that creates something.
func (l *launcher) attempt(call func() error) error {
	if err := l.save(func(r *record) { r.Unanswered = true }); err != nil {
		return err
	}
	err := call()
	if l.listenedUntil = time.Now(); err != nil && one.KindOf(err) != one.Unanswered {
		if err := l.save(func(r *record) { r.Unanswered = false }); err != nil {
			return err
		}
	}
	if err != nil && !passing(err) {
		return &Failure{Reason: "OpenNebula refuses: " + newRedactor(nil).clean(err.Error())}
	}
	return err
}

// create sees to it that the record names a VM.
func (l *launcher) create(ctx context.Context, b blueprint, spec []string) error {
	return l.until(ctx, func() (string, error) {
		vms, err := l.marked(ctx)
		if err != nil {
			return "", err
		}
		if len(vms) > 0 {
			return "", l.save(func(r *record) { r.VM, r.Unanswered = &vms[0].ID, false })
		}
		if b.imported != nil {
			if waiting, err := l.importImage(ctx, &b); waiting != "" || err != nil {
				return waiting, err
			}
		}
		if l.mayYetAppear() {
			return "a VM that OpenNebula may still be creating", nil
		}
		var id int
		err = l.attempt(func() (err error) {
			id, err = l.session.CreateVM(ctx, b.render(l.job.Name, l.record, spec))
			return err
		})
		if err != nil {
			return "", err
		}
		return "", l.save(func(r *record) { r.VM, r.Unanswered = &id, false })
	})
}

// importImage may ask again at any time, since OpenNebula refuses the name a second time.
func (l *launcher) importImage(ctx context.Context, b *blueprint) (waiting string, err error) {
	image, err := l.ownImage(ctx)
	switch {
	case err != nil:
		return "", err
	case image == nil:
		request := b.imported.With("NAME", l.record.imageName()).With("LABELS", l.record.mark())
		return "OpenNebula to download the image", l.attempt(func() error {
			err := l.session.CreateImage(ctx, request, b.datastoreID)
			if err != nil && strings.Contains(err.Error(), "NAME is already taken") {
				return nil
			}
			return err
		})
	case !l.record.Imported:
		if err := l.save(func(r *record) { r.Imported, r.Unanswered = true, false }); err != nil {
			return "", err
		}
	}
	switch {
	case image.Copying():
		return fmt.Sprintf("OpenNebula to download image %d", image.ID), nil
	case image.State == one.ImageError:
		return "", &Failure{Reason: "OpenNebula could not import the image, or it has another checksum: " + newRedactor(nil).clean(image.Complaint())}
	}
	b.imageID, b.imageMiB = image.ID, int(image.SizeMiB)
	return "", nil
}
