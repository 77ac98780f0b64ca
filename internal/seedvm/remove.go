package seedvm

import (
	"context"
	"errors"
	"fmt"
	"os"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// remove destroys everything with the record's mark, and then the record with its key. The caller has made sure
// that the VM holds nothing.
func (l *launcher) remove(ctx context.Context) error {
	l.begin(phaseRemove)
	if err := l.save(func(r *record) { r.Released = true }); err != nil {
		return err
	}
	if err := l.sweep(ctx); err != nil {
		return err
	}
	l.record = record{}
	return os.Remove(l.folder.Path(recordFile))
}

func (l *launcher) sweep(ctx context.Context) error {
	return l.until(ctx, func() (string, error) {
		mayAppear := l.mayYetAppear() // Before the lists, which then come after the grace.
		if waiting, err := l.removeVMs(ctx); waiting != "" || err != nil {
			return waiting, err
		}
		if waiting, err := l.removeImage(ctx); waiting != "" || err != nil {
			return waiting, err
		}
		if mayAppear {
			return "what OpenNebula may still be creating", nil
		}
		return "", nil
	})
}

// removeVMs also takes any twin that a call without an answer has made. Such a one never got the key.
func (l *launcher) removeVMs(ctx context.Context) (waiting string, err error) {
	vms, err := l.marked(ctx)
	for _, vm := range vms {
		waiting = fmt.Sprintf("VM %d, which is in %s, to be gone", vm.ID, vm.State)
		if !vm.AcceptsTerminate() {
			continue
		}
		if refusal := l.session.TerminateVM(ctx, vm.ID); refusal != nil && one.KindOf(refusal) != one.WrongState {
			err = errors.Join(err, fmt.Errorf("terminating VM %d: %w", vm.ID, refusal))
		}
	}
	if len(vms) == 0 && err == nil && l.record.VM != nil {
		// A VM that has lost its mark, or is now hidden, is missing from the list too.
		_, err = l.look(ctx)
	}
	return waiting, err
}

func (l *launcher) removeImage(ctx context.Context) (waiting string, err error) {
	image, err := l.ownImage(ctx)
	switch {
	case image == nil:
		return "", err
	case len(image.VMs) > 0:
		return fmt.Sprintf("image %d to be free of the VMs %v", image.ID, image.VMs), nil
	case !image.Copying() && image.State != one.ImageDeleting:
		if err := l.session.DeleteImage(ctx, image.ID); err != nil && one.KindOf(err) != one.NotFound {
			return "", fmt.Errorf("deleting image %d: %w", image.ID, err)
		}
	}
	return fmt.Sprintf("image %d to be gone", image.ID), nil
}
