package guest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/constants"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

var errRebooting = errors.New("the node is rebooting")

// metal is the part of a system that only a bare-metal node has: it runs whatever its firmware finds.
type metal struct {
	// boot is the start that the node is in.
	boot openchami.Boot
	// running and disk are nil if there is no Talos in memory, or on the disk.
	running, disk *talosImage
	// askAgainAt is when a script that chains to itself is fetched anew; zero if none does.
	askAgainAt time.Time
}

// runsTalos starts a node that has been reset, and says whether Talos is up.
func (s *system) runsTalos(ctx context.Context, boot openchami.Boot) bool {
	m := s.metal
	switch {
	case boot.Count != m.boot.Count:
		m.boot = boot
	case !m.askAgainAt.IsZero() && !time.Now().Before(m.askAgainAt):
		m.boot.Script = s.machine.site.server.Script(s.machine.Name)
	default:
		return m.running != nil
	}
	m.running, m.askAgainAt = nil, time.Time{}
	s.joined, s.refusal, s.rejoinAt, s.reboots = false, "", time.Time{}, s.reboots+1

	image, err := chooseImage(ctx, s.machine, m.boot, m.disk)
	if err == nil {
		err = s.startTalos(ctx, image)
	}
	if err != nil {
		s.refusal = strings.ReplaceAll(err.Error(), "\n", ": ")
	}
	if errors.Is(err, errAskAgain) {
		m.askAgainAt = time.Now().Add(s.fleet.options.RejoinAfter)
	}
	return err == nil
}

// startTalos uses the configuration on the disk if there is one, wherever the kernel came from.
func (s *system) startTalos(ctx context.Context, image *talosImage) error {
	m := s.metal
	if image.args.get(constants.KernelParamPlatform) != constants.PlatformMetal {
		return fmt.Errorf("the kernel arguments lack %s=%s", constants.KernelParamPlatform, constants.PlatformMetal)
	}
	if image.args.get(constants.KernelParamWipe) == "system" {
		m.disk, s.report.Installed = nil, false
		s.stopKubelet()
		s.forgetConfiguration()
		s.rebootMetal()
		return errRebooting
	}
	if halt, _ := strconv.ParseBool(image.args.get(constants.KernelParamHaltIfInstalled)); halt && m.disk != nil {
		return fmt.Errorf("the disk has an installation, so %s halts the node", constants.KernelParamHaltIfInstalled)
	}
	if s.report.Stage == omni.StageInstalling {
		s.forgetConfiguration() // The power was cut before anything was on the disk.
	}
	if s.settings == nil {
		s.machine.UserData, s.machine.PlatformError = image.args.configuration(ctx, s.machine.site)
	}
	m.running, s.report.TalosVersion = image, image.version
	return nil
}

// rebootMetal goes through the firmware, as Talos does wherever kexec is not to be had.
func (s *system) rebootMetal() {
	s.session.Drop()
	s.joined, s.metal.running, s.stoppedAt = false, nil, time.Now()
	s.machine.site.server.Reboot(s.machine.Name, s.metal.boot.Count)
}

// wait is how long a node that runs no Talos has until its next step: zero for until it is reset.
func (m *metal) wait() time.Duration {
	if m.askAgainAt.IsZero() {
		return 0
	}
	return max(time.Until(m.askAgainAt), soon)
}

// describe fills in what only a bare-metal node's status has.
func (m *metal) describe(status *Status) {
	if m.disk != nil {
		status.Installed = m.disk.version
	}
	if m.running != nil {
		status.BootedFrom = m.running.from
	} else {
		status.Stage = ""
	}
}
