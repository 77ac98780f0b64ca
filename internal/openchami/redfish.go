package openchami

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	redfishcommon "github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"
)

// withSystem reads the node's system and hands it to act. It signs in with every request, since a BMC has
// few sessions and one that a crash leaves behind stays taken.
func (b *bmc) withSystem(ctx context.Context, act func(*redfish.ComputerSystem) error) error {
	leave, err := enter(ctx, b.slots, "BMCs")
	if err != nil {
		return err
	}
	defer leave()
	var system *redfish.ComputerSystem
	client, err := gofish.ConnectContext(ctx, gofish.ClientConfig{
		Endpoint: "https://" + b.host, Username: b.username, Password: b.password, BasicAuth: true,
		HTTPClient: &http.Client{Transport: b, CheckRedirect: followReads},
	})
	if err == nil {
		system, err = redfish.GetComputerSystem(client, b.system)
	}
	if err = b.classify(err); KindOf(err) == Unanswered {
		// Only reads were sent, so the caller may try again without resetting the node twice.
		return failure(NotSent, "%v", err)
	} else if err != nil {
		return err
	}
	return b.classify(act(system))
}

func (b *bmc) classify(err error) error {
	if err == nil {
		return nil
	}
	if ours, ok := errors.AsType[*Error](err); ok {
		return ours
	}
	refusal, ok := errors.AsType[*redfishcommon.Error](err)
	if !ok || refusal.HTTPReturnedStatusCode == 0 {
		return failure(Unanswered, "%s: the answer is not Redfish", b.name)
	}
	status := refusal.HTTPReturnedStatusCode
	kind, text := kindOfStatus(status), refusal.Message
	if len(refusal.ExtendedInfos) > 0 {
		text = refusal.ExtendedInfos[0].Message
	}
	switch {
	case kind == Unauthenticated:
		return failure(kind, "%s refuses the user name or the password", b.name)
	case text == "" || refusal.Code == "" && len(refusal.ExtendedInfos) == 0:
		return failure(kind, "%s answers with HTTP status %d", b.name, status)
	default:
		return failure(kind, "%s: %s (HTTP status %d)", b.name, b.quotable(text), status)
	}
}

func (b *bmc) quotable(text string) string {
	return quotable(text, base64.StdEncoding.EncodeToString([]byte(b.username+":"+b.password)), b.password)
}

func (b *bmc) stateOf(system *redfish.ComputerSystem) (PowerState, error) {
	switch system.PowerState {
	case redfish.OnPowerState, redfish.PausedPowerState:
		return PowerOn, nil
	case redfish.OffPowerState:
		return PowerOff, nil
	case redfish.PoweringOnPowerState, redfish.PoweringOffPowerState:
		return PowerChanging, nil
	default:
		return "", failure(Refused, "%s does not say whether the node is on", b.name)
	}
}

func (b *bmc) State(ctx context.Context) (state PowerState, err error) {
	err = b.withSystem(ctx, func(system *redfish.ComputerSystem) (err error) {
		state, err = b.stateOf(system)
		return err
	})
	return state, err
}

func (b *bmc) On(ctx context.Context) error {
	return b.withSystem(ctx, func(system *redfish.ComputerSystem) error {
		if system.PowerState == redfish.PoweringOnPowerState {
			return nil
		}
		return b.start(system, func() error { return nil })
	})
}

func (b *bmc) Restart(ctx context.Context) error {
	return b.withSystem(ctx, func(system *redfish.ComputerSystem) error {
		return b.start(system, func() error { return b.reset(system, redfish.ForceRestartResetType, redfish.PowerCycleResetType) })
	})
}

func (b *bmc) start(system *redfish.ComputerSystem, ifOn func() error) error {
	switch state, err := b.stateOf(system); {
	case err != nil:
		return err
	case state == PowerChanging:
		return failure(Busy, "waiting for %s to end a change of power", b.name)
	case state == PowerOff:
		return b.reset(system, redfish.OnResetType, redfish.ForceOnResetType)
	default:
		return ifOn()
	}
}

func (b *bmc) Off(ctx context.Context) error {
	return b.withSystem(ctx, func(system *redfish.ComputerSystem) error {
		if system.PowerState == redfish.OffPowerState {
			return nil
		}
		return b.reset(system, redfish.ForceOffResetType)
	})
}

// reset uses the first type that the BMC offers. A graceful one would do nothing to a node that hangs.
func (b *bmc) reset(system *redfish.ComputerSystem, wanted ...redfish.ResetType) error {
	var names []string
	for _, resetType := range wanted {
		if offered := system.SupportedResetTypes; len(offered) == 0 || slices.Contains(offered, resetType) {
			// The action is another resource, which does not have the system's ETag.
			system.DisableEtagMatch(true)
			return system.Reset(resetType)
		}
		names = append(names, string(resetType))
	}
	return failure(Refused, "%s does not offer the reset type %s", b.name, strings.Join(names, " or "))
}
