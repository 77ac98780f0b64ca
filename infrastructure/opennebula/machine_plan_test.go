package opennebula

import (
	"slices"
	"testing"
	"time"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

func TestDecide(t *testing.T) {
	const mark = "omnebula/v1/ours"
	ours := func(id int) one.VM { return one.VM{ID: id, Labels: "team, " + mark} }
	foreign, unmarked := one.VM{ID: 7, Labels: mark + "2"}, one.VM{ID: 7}
	seven := new(7)

	for why, tc := range map[string]struct {
		situation
		vms    []one.VM
		want   action
		doomed []int
	}{
		"nothing exists":                              {situation{current: true}, []one.VM{foreign}, createVM, nil},
		"an old list proves no absence":               {situation{}, nil, awaitList, nil},
		"an unanswered create may yet be served":      {situation{current: true, createInDoubt: true}, nil, awaitCreate, nil},
		"an unanswered create went to another cloud":  {situation{current: true, elsewhere: true}, nil, reportMoved, nil},
		"a lost VM is recorded before any is removed": {situation{createInDoubt: true}, []one.VM{ours(8), ours(7)}, recordVM, nil},
		"any list will do to report a state":          {situation{recordedID: seven}, []one.VM{ours(7), ours(8)}, reportVM, nil},
		"the recorded VM wins over an older one":      {situation{recordedID: seven, current: true}, []one.VM{ours(6), ours(7)}, reportVM, []int{6}},
		"the mark outweighs a change of user":         {situation{recordedID: seven, elsewhere: true}, []one.VM{ours(7)}, reportVM, nil},
		"a new VM is not missed in an old list":       {situation{recordedID: seven}, nil, awaitList, nil},
		"a list alone does not make a VM gone":        {situation{recordedID: seven, current: true}, nil, confirmAbsence, nil},
		"another cloud cannot confirm an absence":     {situation{recordedID: seven, current: true, elsewhere: true}, nil, reportMoved, nil},
		"a gone VM is not made again":                 {situation{recordedID: seven, current: true, gone: true}, nil, reportGone, nil},
		"another's VM is not adopted":                 {situation{recordedID: seven, current: true}, []one.VM{foreign}, reportNotOwned, nil},

		"deleting: nothing was made":           {situation{deleting: true, current: true}, nil, release, nil},
		"deleting: a create is in doubt":       {situation{deleting: true, current: true, createInDoubt: true}, nil, awaitCreate, nil},
		"deleting: the mark is checked afresh": {situation{deleting: true, recordedID: seven}, []one.VM{ours(7)}, awaitList, nil},
		"deleting: duplicates go too":          {situation{deleting: true, recordedID: seven, current: true}, []one.VM{ours(8), ours(7)}, terminateVMs, []int{7, 8}},
		"deleting: a duplicate outlives gone":  {situation{deleting: true, recordedID: seven, current: true, gone: true}, []one.VM{ours(8)}, terminateVMs, []int{8}},
		"deleting: DONE is confirmed":          {situation{deleting: true, recordedID: seven, current: true}, nil, confirmAbsence, nil},
		"deleting: gone already":               {situation{deleting: true, recordedID: seven, current: true, gone: true}, nil, release, nil},
		"deleting: another's VM is let go":     {situation{deleting: true, recordedID: seven, current: true}, []one.VM{foreign}, release, nil},
		"deleting: the ID in another cloud":    {situation{deleting: true, recordedID: seven, current: true, elsewhere: true}, []one.VM{foreign}, reportMoved, nil},
		"deleting: an unmarked VM would leak":  {situation{deleting: true, recordedID: seven, current: true}, []one.VM{unmarked}, reportNotOwned, nil},
	} {
		tc.mark, tc.inventory = mark, one.NewInventory(time.Time{}, tc.vms)
		got := decide(tc.situation)
		var doomed []int
		for _, vm := range got.doomed {
			doomed = append(doomed, vm.ID)
		}
		if got.action != tc.want || !slices.Equal(doomed, tc.doomed) {
			t.Errorf("%s: got %q dooming %v, want %q dooming %v", why, got.action, doomed, tc.want, tc.doomed)
		}
	}
}

func TestBackoffDoublesUpToItsCap(t *testing.T) {
	var b backoff
	for _, want := range []time.Duration{4, 8, 16, 30, 30} {
		if b.extend(nil, DefaultTiming); b.delay != want*time.Second {
			t.Fatalf("got a delay of %v, want %v", b.delay, want*time.Second)
		}
	}
}
