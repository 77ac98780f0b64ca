package guest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox/factory"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

var (
	errSiteSystem = errors.New("the node runs the site's own system, not Talos")
	errPanic      = errors.New("the kernel panics without the initramfs of its own version and architecture")
)

// talosImage is a Talos that a node can start.
type talosImage struct {
	version string
	// from is "disk" or "network".
	from string
	args cmdline
	// schematicArgs are added to args by an installation.
	schematicArgs []string
}

// installed is what installing a version from this image leaves on the disk.
func (t talosImage) installed(version string) *talosImage {
	return &talosImage{version: version, from: "disk", args: newCmdline(slices.Concat(t.schematicArgs, t.args.preserved())), schematicArgs: t.schematicArgs}
}

// chooseImage goes through the boot order. An empty disk, and a script that fails, lead on to the other device.
func chooseImage(ctx context.Context, machine Machine, boot openchami.Boot, disk *talosImage) (*talosImage, error) {
	if disk != nil && !boot.NetworkFirst {
		return disk, nil
	}
	image, err := bootFromNetwork(ctx, machine, boot.Script)
	final := slices.ContainsFunc([]error{errHalted, errAskAgain, errSiteSystem, errPanic}, func(end error) bool { return errors.Is(err, end) })
	switch {
	case err == nil || final:
		return image, err
	case disk != nil:
		return disk, nil
	}
	return nil, fmt.Errorf("the disk is empty, and %w", err)
}

func bootFromNetwork(ctx context.Context, machine Machine, script string) (*talosImage, error) {
	memory, err := runScript(script, map[string]string{"uuid": machine.UUID}, func(url string) ([]byte, error) {
		if url == openchami.SiteKernel || url == openchami.SiteInitrd {
			return []byte(url), nil
		}
		return machine.site.fetch(ctx, url)
	})
	if err != nil {
		return nil, err
	}
	if string(memory.kernel) == openchami.SiteKernel {
		return nil, errSiteSystem
	}
	arch := "amd64"
	if machine.arm {
		arch = "arm64"
	}
	kernel, initrd := factory.Identify(memory.kernel), factory.Identify(memory.initrd)
	if kernel.Name != "kernel-"+arch {
		return nil, fmt.Errorf("the script's kernel is no Talos kernel for %s", arch)
	}
	if initrd.Name != "initramfs-"+arch+".xz" || initrd.Version != kernel.Version {
		return nil, errPanic
	}
	image := &talosImage{version: strings.TrimPrefix(kernel.Version, "v"), from: "network", args: newCmdline(memory.args)}
	image.schematicArgs, err = machine.site.schematicArgs(ctx, initrd.Schematic)
	return image, err
}
