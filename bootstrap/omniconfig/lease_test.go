package omniconfig

import (
	"testing"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

func TestMayHoldData(t *testing.T) {
	for why, test := range map[string]struct{ forgotten, connected, maintenance, matched, want bool }{
		"waiting to join":                {connected: true, maintenance: true, matched: true},
		"died while it waited":           {maintenance: true, matched: true},
		"running with a configuration":   {connected: true, want: true},
		"died with a configuration":      {matched: true, want: true},
		"removed from Omni once matched": {forgotten: true, matched: true, want: true},
		"a record of an earlier life":    {},
	} {
		status := omnires.NewMachineStatus("a")
		status.TypedSpec().Value.Connected, status.TypedSpec().Value.Maintenance = test.connected, test.maintenance
		if test.forgotten {
			status = nil
		}
		if got := mayHoldData(status, test.matched); got != test.want {
			t.Errorf("%s: got %t, want %t", why, got, test.want)
		}
	}
}
