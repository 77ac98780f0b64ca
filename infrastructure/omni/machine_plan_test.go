package omni

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	idA = "aaaaaaaa-0000-4000-8000-000000000001"
	idB = "bbbbbbbb-0000-4000-8000-000000000002"
	idC = "cccccccc-0000-4000-8000-000000000003"
)

func TestDecide(t *testing.T) {
	with := func(id string, changes ...func(*host)) host {
		h := host{id: id, registered: true, connected: true}
		for _, change := range changes {
			change(&h)
		}
		return h
	}
	mine := func(h *host) { h.mine = true }
	member := func(h *host) { h.member, h.cluster = true, "ours" }
	adoptable := func(h *host) { h.adoptable, h.cluster = true, "ours" }
	wiping := func(h *host) { h.leavingOurs, h.cluster = true, "ours" }
	elsewhere := func(h *host) { h.cluster = "theirs" }
	reserved := func(h *host) { h.reservedFor = "ns/other" }
	silent := func(h *host) { h.connected = false }
	freeB, markedA, closed := []host{with("b")}, []string{"a"}, progress.Waitf("Closed", "no")

	for name, test := range map[string]struct {
		sight        sight
		host, reason string
		reserve      bool
		release      []string
	}{
		"the first free host is reserved": {
			sight: sight{candidates: []host{with("a", reserved), with("b"), with("c")}}, host: "b", reserve: true, reason: infrav1.HostReservedReason},
		"a reservation whose reply was lost is found, and a second one given up": {
			sight: sight{candidates: []host{with("a"), with("b", mine), with("c", mine)}, marked: []string{"b", "c"}},
			host:  "b", release: []string{"c"}, reason: infrav1.HostReservedReason},
		"a host that another cluster took is exchanged": {
			sight: sight{reserved: with("a", mine, elsewhere), marked: markedA, candidates: freeB},
			host:  "b", reserve: true, release: markedA, reason: infrav1.HostReservedReason},
		"a host that falls silent before it joins is given up, even with no other in sight": {
			sight: sight{reserved: with("a", mine, silent), marked: markedA}, release: markedA, reason: infrav1.NoFreeHostReason},
		"a host that joined while it was being given up wins": {
			sight: sight{reserved: with("b", mine), hooked: with("a", member), marked: []string{"b"}}, host: "a", reserve: true, release: []string{"b"}},
		"a member is not marked over another machine's mark": {sight: sight{hooked: with("a", member, reserved)}, host: "a"},
		"a host that has joined is never exchanged": {
			sight: sight{settled: true, reserved: with("a", elsewhere), candidates: freeB}, reason: infrav1.HostLostReason},
		"nor when it is silent": {
			sight: sight{settled: true, reserved: with("a", mine, member, silent), candidates: freeB}, host: "a", reason: infrav1.HostDisconnectedReason},
		"it stays reserved while it is wiped": {
			sight: sight{settled: true, reserved: with("a", mine, wiping), marked: markedA}, host: "a", reason: infrav1.HostReservedReason},
		"another Machine's host is not free while it is wiped": {sight: sight{candidates: []host{with("a", wiping)}}, reason: infrav1.NoFreeHostReason},
		"a member named by machineID is taken as it is":        {sight: sight{candidates: []host{with("a", adoptable)}}, host: "a", reserve: true},
		"but not from a machine that has it":                   {sight: sight{candidates: []host{with("a", adoptable, reserved)}}, reason: infrav1.NoFreeHostReason},
		"a closed pool gives nothing":                          {sight: sight{closed: closed, candidates: freeB}, reason: "Closed"},
		"and takes nothing back":                               {sight: sight{closed: closed, reserved: with("a", mine)}, host: "a", reason: infrav1.HostReservedReason},
	} {
		t.Run(name, func(t *testing.T) {
			g, got := NewWithT(t), test.sight.decide()
			var reason string
			if wait := progress.AsWait(got.outcome); wait != nil {
				reason = wait.Reason
			}
			g.Expect(got.host.id).To(Equal(test.host))
			g.Expect(reason).To(Equal(test.reason))
			g.Expect(got.reserve).To(Equal(test.reserve))
			g.Expect(got.release).To(ConsistOf(test.release))
		})
	}
}

func machineStatus(id, talos string, labels ...string) *omnires.MachineStatus {
	status := omnires.NewMachineStatus(id)
	status.TypedSpec().Value.TalosVersion = talos
	for _, key := range labels {
		status.Metadata().Labels().Set(key, "")
	}
	return status
}

func TestPoolOf(t *testing.T) {
	remote := &omni.Cache{}
	remote.Put(machineStatus(idA, "", "gpu", "fast"))
	remote.Put(machineStatus(idB, "", "gpu"))
	remote.Put(machineStatus(idC, "", "disks"))
	remote.Put(machineStatus("no-uuid", "", "gpu"))
	for name, spec := range map[string]*specs.MachineClassSpec{
		"either": {MatchLabels: []string{"gpu, fast", "disks"}}, "empty": {}, "cloud": {AutoProvision: &specs.MachineClassSpec_Provision{ProviderId: "kubevirt"}},
	} {
		class := omnires.NewMachineClass(name)
		class.TypedSpec().Value = spec
		remote.Put(class)
	}
	for name, test := range map[string]struct {
		settings infrav1.OmniMachineSettings
		ids      []string
		refusal  string
	}{
		"an ID in capitals":            {settings: infrav1.OmniMachineSettings{MachineID: "AAAAAAAA-0000-4000-8000-000000000001"}, ids: []string{idA}},
		"all terms of a selector":      {settings: infrav1.OmniMachineSettings{Selector: "gpu, !fast\r\n"}, ids: []string{idB}},
		"any selector of a class":      {settings: infrav1.OmniMachineSettings{MachineClass: "either"}, ids: []string{idA, idC}},
		"a broken selector":            {settings: infrav1.OmniMachineSettings{Selector: "rack in (a"}, refusal: "cannot be read"},
		"a missing class":              {settings: infrav1.OmniMachineSettings{MachineClass: "typo"}, refusal: `no machine class "typo"`},
		"no labels are not all hosts":  {settings: infrav1.OmniMachineSettings{MachineClass: "empty"}, refusal: "names no labels"},
		"a class that Omni provisions": {settings: infrav1.OmniMachineSettings{MachineClass: "cloud"}, refusal: `through its provider "kubevirt"`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			pool, refusal := poolOf(test.settings, remote)
			g.Expect(pool.ids).To(ConsistOf(test.ids))
			if test.refusal == "" {
				g.Expect(refusal).NotTo(HaveOccurred())
			} else {
				g.Expect(refusal).To(MatchError(ContainSubstring(test.refusal)))
			}
		})
	}
}

func TestWhyUnfit(t *testing.T) {
	g := NewWithT(t)
	const ready, installed = omnires.MachineStatusLabelReadyToUse, omnires.MachineStatusLabelInstalled
	g.Expect(whyUnfit(machineStatus(idA, "v1.12.1", ready), "1.12.6")).To(BeEmpty())
	g.Expect(whyUnfit(machineStatus(idA, "v1.11.1", ready, installed), "v1.12.6")).To(BeEmpty())
	g.Expect(whyUnfit(machineStatus(idA, "v1.11.1", ready), "v1.12.6")).To(ContainSubstring("uninstalled"))
	g.Expect(whyUnfit(machineStatus(idA, "v1.13.0", ready, installed), "v1.12.6")).To(ContainSubstring("newer"))
	g.Expect(whyUnfit(machineStatus(idA, "v1.12.6"), "v1.12.6")).To(ContainSubstring("not ready"))
	g.Expect(whyUnfit(machineStatus(idA, "v1.12.6", ready, omnires.LabelNoManualAllocation), "v1.12.6")).To(ContainSubstring("provisioned by Omni"))
}
