package opennebula

import "testing"

func TestRequirements(t *testing.T) {
	host := facts{"ID": "1", "NAME": "host1", "RACK": "b", "CLUSTER_ID": "100"}
	for expression, want := range map[string]bool{
		``:                         true,
		`ID=1`:                     true,
		`ID != 1`:                  false,
		`CLUSTER_ID > 99`:          true,
		`CLUSTER_ID < 99`:          false,
		`NAME = "host*"`:           true,
		`RACK = b`:                 true,
		`RACK != "a"`:              true,
		`ROOM != "a"`:              false,
		`!(ROOM = "a")`:            true,
		`ID = 1 | ID = 2 & ID = 3`: false,
		`(RACK = "a" | RACK = "b") & ((CLUSTER_ID = 100) & (NAME = "host1" | NAME = "host2"))`: true,
		`(ID = 1`:  false,
		`ID = 1)`:  false,
		`ID = 1 |`: false,
		`!ID`:      false,
	} {
		if got := host.meet(expression); got != want {
			t.Errorf("%s is %t, want %t", expression, got, want)
		}
	}
}

func TestOnlyLoopbackIsDialed(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:80": true, "[::1]:80": true, "localhost:80": true,
		"192.0.2.1:80": false, "0.0.0.0:80": false, "localhost.invalid:80": false, "127.0.0.1.invalid:80": false,
	} {
		if _, got := loopbackAddress(address); got != want {
			t.Errorf("%s: %t, want %t", address, got, want)
		}
	}
}
