package opennebula

import (
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca/schemas/vm"
)

func TestStates(t *testing.T) {
	const scheduler, driver = "Cannot dispatch VM", "DEPLOY: failed"
	for name, tc := range map[string]struct {
		state      State
		phase      Phase
		terminable bool
		complaint  string
	}{
		"PENDING":         {State{Main: 1}, Queued, true, scheduler},
		"HOLD":            {State{Main: 2}, Halted, true, ""},
		"CLONING":         {State{Main: 10}, Starting, true, ""},
		"CLONING_FAILURE": {State{Main: 11}, Failed, true, driver},
		"LCM_INIT":        {State{vm.Active, 0}, Starting, false, ""},
		"PROLOG":          {State{vm.Active, 1}, Starting, false, ""},
		"BOOT":            {State{vm.Active, 2}, Starting, false, ""},
		"RUNNING":         {State{vm.Active, 3}, Running, true, ""},
		"BACKUP":          {State{vm.Active, 69}, Running, false, ""},
		"BACKUP_POWEROFF": {State{vm.Active, 70}, Changing, false, ""},
		"SHUTDOWN":        {State{vm.Active, 12}, Changing, false, ""},
		"UNKNOWN":         {State{vm.Active, 16}, Halted, true, ""},
		"BOOT_FAILURE":    {State{vm.Active, 36}, Failed, true, driver},
		"STATE_3_99":      {State{vm.Active, 99}, Changing, false, ""},
		"POWEROFF":        {State{Main: 8}, Halted, true, ""},
		"DONE":            {State{Main: 6}, Done, false, ""},
	} {
		v := VM{State: tc.state, SchedulerMessage: "Fri Dec 25 05:26:27 2026: " + scheduler, DriverError: "Sat Dec  5 05:22:40 2026 : " + driver}
		if v.String() != name || v.Phase() != tc.phase || v.AcceptsTerminate() != tc.terminable || v.Complaint() != tc.complaint {
			t.Errorf("%s: got %s, phase %d, terminable %t, complaint %q", name, v.State, v.Phase(), v.AcceptsTerminate(), v.Complaint())
		}
	}
}

func TestPickByName(t *testing.T) {
	const me = 2
	objects := []Object{
		{ID: 1, Name: "both", OwnerID: 0}, {ID: 2, Name: "both", OwnerID: me},
		{ID: 3, Name: "shared", OwnerID: 0},
		{ID: 5, Name: "twice", OwnerID: 3, Owner: "other"}, {ID: 4, Name: "twice", OwnerID: 0, Owner: "oneadmin"},
	}
	for name, want := range map[string]struct {
		id  int
		err string
	}{
		"both":   {id: 2},
		"shared": {id: 3},
		"twice":  {err: `more than one image is named "twice" (ID 4 of oneadmin, ID 5 of other)`},
		"Shared": {err: `the user sees no image named "Shared"`},
	} {
		got, err := pickByName(objects, "image", name, me)
		if got.ID != want.id || (err == nil) != (want.err == "") || (err != nil && err.Error() != want.err) {
			t.Errorf("%s: got ID %d and error %v, want %+v", name, got.ID, err, want)
		}
	}
}
