package openchami

import (
	"context"

	"github.com/stmcginnis/gofish/redfish"
)

// override takes the place of the firmware's boot order.
type override struct {
	target  redfish.BootSourceOverrideTarget
	enabled redfish.BootSourceOverrideEnabled
}

var (
	networkOnce = override{redfish.PxeBootSourceOverrideTarget, redfish.OnceBootSourceOverrideEnabled}
	diskAlways  = override{redfish.HddBootSourceOverrideTarget, redfish.ContinuousBootSourceOverrideEnabled}
	noOverride  = override{redfish.NoneBootSourceOverrideTarget, redfish.DisabledBootSourceOverrideEnabled}
)

func overrideOf(system *redfish.ComputerSystem) override {
	found := override{system.Boot.BootSourceOverrideTarget, system.Boot.BootSourceOverrideEnabled}
	// Either half switches it off, and BMCs differ in which one they reset.
	if found.target == noOverride.target || found.enabled == noOverride.enabled || found == (override{}) {
		return noOverride
	}
	return found
}

func (b *bmc) NetworkBootOnce(ctx context.Context) error { return b.setOverride(ctx, networkOnce) }

func (b *bmc) DiskBootAlways(ctx context.Context) error { return b.setOverride(ctx, diskAlways) }

func (b *bmc) CancelNetworkBoot(ctx context.Context) error { return b.setOverride(ctx, noOverride) }

// setOverride reads the result back, because a BMC may accept a setting and drop it.
func (b *bmc) setOverride(ctx context.Context, wanted override) error {
	return b.withSystem(ctx, func(system *redfish.ComputerSystem) error {
		if overrideOf(system) == wanted {
			return nil
		}
		err := system.SetBoot(redfish.Boot{BootSourceOverrideTarget: wanted.target, BootSourceOverrideEnabled: wanted.enabled})
		if err != nil {
			return err
		}
		if system, err = redfish.GetComputerSystem(system.GetClient(), b.system); err != nil || overrideOf(system) == wanted {
			return err
		}
		return failure(Refused, "%s accepted the boot override %s (%s) but does not show it", b.name, wanted.target, wanted.enabled)
	})
}
