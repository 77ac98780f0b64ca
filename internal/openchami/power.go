package openchami

import (
	"cmp"
	"context"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// PowerState says whether a node is on.
type PowerState string

// The states of a node's power.
const (
	PowerOn       PowerState = "On"
	PowerOff      PowerState = "Off"
	PowerChanging PowerState = "Changing"
)

// Power controls one node. A change has been accepted when its method returns; State shows the outcome.
type Power interface {
	State(ctx context.Context) (PowerState, error)
	// NetworkBootOnce makes the next boot, and only that one, a PXE boot.
	NetworkBootOnce(ctx context.Context) error
	// DiskBootAlways makes every boot start from the disk, whatever the firmware's order.
	DiskBootAlways(ctx context.Context) error
	// CancelNetworkBoot withdraws either of those overrides, so that the firmware's order applies again.
	CancelNetworkBoot(ctx context.Context) error
	// On turns the node on. It never resets one that is on, so it can be repeated.
	On(ctx context.Context) error
	// Restart resets a node that is on, and turns on one that is off.
	Restart(ctx context.Context) error
	// Off cuts the power, unless the node is off.
	Off(ctx context.Context) error
}

// PowerMethod returns how the site resets nodes.
func (s *Session) PowerMethod() infrav1.PowerMethod {
	return cmp.Or(s.settings.Power.Method, infrav1.PowerRedfish)
}

// Power returns the control of a node. For Redfish it asks SMD afresh where the BMC is.
func (s *Session) Power(ctx context.Context, xname string) (Power, error) {
	switch s.PowerMethod() {
	case infrav1.PowerRedfish:
		return s.findBMC(ctx, xname)
	case infrav1.PowerControl:
		return powerControl{api: s.powerControl, xname: xname, transitions: &s.transitions}, nil
	default:
		return nil, failure(Unsupported, "the connection's power method is %s", s.PowerMethod())
	}
}
