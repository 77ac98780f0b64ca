package opennebula

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca/schemas/vm"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// routerFleet reads a letter per VM: running, pending or off; in upper case if it has the wanted revision.
func routerFleet(letters string) []one.VM {
	states := map[string]one.State{"r": {Main: vm.Active, LCM: vm.Running}, "p": {Main: vm.Pending}, "o": {Main: vm.Poweroff}}
	var vms []one.VM
	for id, letter := range strings.Split(letters, "") {
		vms = append(vms, one.VM{ID: id, State: states[strings.ToLower(letter)]})
		if letter == strings.ToUpper(letter) {
			vms[id].Labels = "wanted"
		}
	}
	return vms
}

// afterPlan returns the fleet with the plan carried out.
func afterPlan(letters string, replicas int) string {
	plan, after := planRouter(routerFleet(letters), "wanted", replicas), ""
	for id, letter := range letters {
		if !slices.ContainsFunc(plan.doomed, func(doomed one.VM) bool { return doomed.ID == id }) {
			after += string(letter)
		}
	}
	return after + strings.Repeat("P", plan.create)
}

func TestPlanRouter(t *testing.T) {
	for _, test := range []struct {
		why, before string
		replicas    int
		after       string
	}{
		{"new", "", 2, "PP"},
		{"settled", "RR", 2, "RR"},
		{"starting", "RP", 2, "RP"},
		{"a late duplicate", "PP", 1, "P"},
		{"scaled down", "PRRR", 2, "RR"},
		{"broken", "O", 1, "OP"},
		{"broken and replaced", "OR", 1, "R"},
		{"the replacement broke too", "OO", 1, "OO"},
		{"a corrected spec", "oo", 1, "P"},
		{"outdated", "rr", 2, "rrPP"},
		{"outdated and half replaced", "rrRP", 2, "rrRP"},
		{"outdated, and the new one is broken", "rOO", 1, "rOO"},
		{"outdated and replaced", "rrRR", 2, "RR"},
	} {
		if got := afterPlan(test.before, test.replicas); got != test.after {
			t.Errorf("%s: %q became %q, want %q", test.why, test.before, got, test.after)
		}
	}
}

func TestRouterPlansKeepTheRouterUpAndComeToRest(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	running := func(letters string) int { return strings.Count(strings.ToLower(letters), "r") }
	for range 2000 {
		before, replicas := "", 1+random.IntN(3)
		for range random.IntN(8) {
			before += string("RPOrpo"[random.IntN(6)])
		}
		after := afterPlan(before, replicas)
		if running(after) < min(running(before), replicas) || afterPlan(after, replicas) != after {
			t.Fatalf("with %d replicas, %q became %q and then %q", replicas, before, after, afterPlan(after, replicas))
		}
	}
}

func TestBackendAddress(t *testing.T) {
	router := one.Router{Template: one.Template{}.WithVectors("NIC", one.Template{}.With("NETWORK_ID", "0"), one.Template{}.With("NETWORK_ID", "1"))}
	public, private, storage := one.NIC{NetworkID: "0", IP: "public"}, one.NIC{NetworkID: "1", IP: "private"}, one.NIC{NetworkID: "2", IP: "storage"}
	reported := []clusterv1.MachineAddress{
		{Type: clusterv1.MachineInternalIP, Address: "2001:db8::1"},
		{Type: clusterv1.MachineExternalIP, Address: "192.0.2.1"},
		{Type: clusterv1.MachineInternalIP, Address: "10.0.0.1"},
	}
	for want, nics := range map[string][]one.NIC{"private": {storage, public, private}, "public": {storage, public}, "10.0.0.1": {{NetworkID: "1"}}} {
		if got := backendAddress(router, []one.VM{{ID: 7, NICs: nics}}, 7, reported); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
