package omniconfig

import (
	"strings"
	"testing"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

func TestOmniID(t *testing.T) {
	const a, b = "aaaaaaaa-0000-4000-8000-00000000000a", "bbbbbbbb-0000-4000-8000-00000000000b"
	type record = bootstrapv1.OmniMachineRecord
	byMAC := infrav1.MachineIdentity{MACAddresses: []string{"02:00:00:00:00:01"}}
	for why, test := range map[string]struct {
		providerID string
		identity   infrav1.MachineIdentity
		record     record
		// found is the machine that has the MAC address.
		found, want string
	}{
		"nothing known yet":               {},
		"a providerID with no UUID":       {providerID: "one://7"},
		"a longer run of hex is no UUID":  {providerID: "x://" + a + "0"},
		"Omni's IDs are lower case":       {providerID: "x://" + strings.ToUpper(a), want: a},
		"the last UUID names the machine": {providerID: "x://projects/" + b + "/vms/" + a, want: a},
		"a published UUID comes first":    {providerID: "x://" + b, identity: infrav1.MachineIdentity{UUID: strings.ToUpper(a), MACAddresses: byMAC.MACAddresses}, found: b, want: a},
		"a MAC comes before a providerID": {providerID: "x://" + b, identity: byMAC, found: a, want: a},
		"an unmatched MAC is not guessed": {providerID: "x://" + b, identity: byMAC},
		"a MAC corrects a guess":          {providerID: "x://" + b, identity: byMAC, record: record{ID: b}, found: a, want: a},
		"a match by MAC holds":            {identity: byMAC, record: record{ID: a}, found: b, want: a},
		"a lost status takes nothing":     {providerID: "x://" + b, record: record{ID: a, ProviderID: "x://" + b}},
		"a new providerID is followed":    {providerID: "x://" + b, record: record{ID: a, ProviderID: "x://" + a}, want: b},
	} {
		var machine infrastructureMachine
		machine.Spec.ProviderID, machine.Status.Identity = test.providerID, test.identity
		if got := machine.omniID(test.record, func([]string) string { return test.found }); got != test.want {
			t.Errorf("%s: got %q, want %q", why, got, test.want)
		}
	}
}

func TestChooseMatch(t *testing.T) {
	for why, test := range map[string]struct {
		ids          []string
		member, want string
	}{
		"not yet booted":                  {},
		"only a record of an earlier use": {ids: []string{"off"}},
		"booted beside that record":       {ids: []string{"off", "on"}, want: "on"},
		"two machines with one address":   {ids: []string{"on", "on too"}},
		"a dead member, after a move":     {ids: []string{"on", "off"}, member: "off", want: "off"},
		"a member with other addresses":   {ids: []string{"off"}, member: "gone"},
	} {
		if got := chooseMatch(test.ids, test.member, func(id string) bool { return id != "off" }); got != test.want {
			t.Errorf("%s: got %q, want %q", why, got, test.want)
		}
	}
}
