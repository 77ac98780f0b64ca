package membership

import "testing"

func TestDestroyMachinesNeverRisksQuorum(t *testing.T) {
	member := func(name string, connected bool) Machine {
		return Machine{Name: name, ID: name, ControlPlane: true, Hooked: true, Registered: true, Connected: connected, InSet: true, Installed: true, Running: true, Voter: true}
	}
	for why, test := range map[string]struct {
		leaverConnected, peerConnected bool
		hold                           string
		want                           Action
	}{
		"a dead member with two healthy peers goes": {false, true, "", Unregister},
		"with a peer down too, it stays":            {false, false, "", Leave},
		"one that can be wiped is":                  {true, true, "", Leave},
		"a hold is kept":                            {false, true, "suspended", Leave},
	} {
		leaver := member("a", test.leaverConnected)
		leaver.InSet, leaver.Deleting, leaver.Drained = false, true, true
		cluster := Cluster{
			Replicas: 3, Bootstrapped: true, DestroyMachines: true, Hold: test.hold,
			Machines: []Machine{leaver, member("b", true), member("c", test.peerConnected)},
		}
		for _, step := range cluster.Steps() {
			if step.Machine.Name == "a" && step.Action != test.want {
				t.Errorf("%s: got %s (%s)", why, step.Action, step.Waiting)
			}
		}
	}
}
