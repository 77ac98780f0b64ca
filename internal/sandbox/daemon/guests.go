package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
)

func (d *daemon) startGuests(ctx context.Context) (err error) {
	user, password, _ := strings.Cut(d.openNebula.directAuth, ":")
	sources := []guest.Source{guest.OpenNebula(d.openNebula.directURL, user, password), guest.OpenCHAMI(d.site, d.factoryURL)}
	if d.guests, err = guest.Start(ctx, guest.Options{Omni: d.omni, Sources: sources, Logger: slog.Default()}); err != nil {
		return err
	}
	d.stops = append(d.stops, func() error {
		d.guests.Close()
		return nil
	})
	return nil
}

func (d *daemon) hangGuest(ctx context.Context, f sandbox.HangGuest) (undo, error) {
	vm, err := d.openNebula.findVM(ctx, f.VM)
	if err != nil {
		return nil, err
	}
	id := strconv.Itoa(vm.ID)
	if err := d.guests.SetHung(id, true); err != nil {
		return nil, fmt.Errorf("VM %d has not booted: %w", vm.ID, err)
	}
	// The only error is that the VM has gone, and its guest with it.
	return surely(func() { _ = d.guests.SetHung(id, false) }), nil
}
