package openchami

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	chami "github.com/omnebula/omnebula/internal/openchami"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

func TestRestorable(t *testing.T) {
	type entries = []chami.BootEntry
	entry := func(owner, kernel string, macs ...string) chami.BootEntry {
		return chami.BootEntry{Owner: owner, Kernel: kernel, MACs: macs}
	}
	sites, ours := entry("", "site", "a"), entry("us", "talos", "a", "b")
	for why, tc := range map[string]struct{ found, want entries }{
		"our entry has the place":              {found: entries{ours}, want: entries{sites}},
		"our entry is already removed":         {want: entries{sites}},
		"it is already back":                   {found: entries{sites}},
		"the site has written a new one":       {found: entries{entry("", "newer", "a")}},
		"the new one may be in the only place": {found: entries{entry("", "newer", "b")}},
		"the new one is in another place":      {found: entries{entry("us", "talos", "a"), entry("", "newer", "b")}, want: entries{sites}},
		"another machine has the place":        {found: entries{entry("them", "site", "a")}},
	} {
		NewWithT(t).Expect(restorable(entries{sites}, tc.found, "us")).To(Equal(tc.want), why)
	}
}

func TestTheSitesEntryIsPutBackAfterTheClaimIsLost(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.BSS, sim.Inventory(1))
	s.admin(http.MethodPut, sim.BSSPath+"/bootparameters", `{"hosts":["`+firstNode.Xname+`"],"kernel":"http://site.invalid/debug"}`)
	before := s.BootEntries()
	r := startRig(t, s)
	m := r.joinedMachine("a")
	s.stealClaim(firstNode.Xname)
	r.remove(m)
	r.Expect(s.BootEntries()).To(Equal(before))
}

// placesBSS has a place for each MAC and another for each xname, as BSS has on PostgreSQL. The simulator has one per node.
type placesBSS struct {
	mu     sync.Mutex
	params map[string]string
}

func (b *placesBSS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.Method == http.MethodGet {
		var found []chami.BootEntry
		for name, params := range b.params {
			if slices.Contains(r.URL.Query()["name"], name) {
				found = append(found, chami.BootEntry{Hosts: []string{name}, Params: params})
			} else if slices.Contains(r.URL.Query()["mac"], name) {
				found = append(found, chami.BootEntry{MACs: []string{name}, Params: params})
			}
		}
		if err := json.NewEncoder(w).Encode(found); err != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return
	}
	var sent chami.BootEntry
	if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	for _, name := range slices.Concat(sent.Hosts, sent.MACs) {
		if delete(b.params, name); r.Method == http.MethodPut {
			b.params[name] = sent.Params
		}
	}
}

func (s *site) sessionWithBSS(bss http.Handler) *chami.Session {
	server := httptest.NewServer(bss)
	s.t.Cleanup(server.Close)
	session, err := chami.Open(chami.Settings{
		SMD: s.URL(), CA: string(s.CA()), Token: s.Token(),
		Boot: infrav1.OpenCHAMIBootEndpoint{Service: infrav1.OpenCHAMIBSS, URL: infrav1.OpenCHAMIURL(server.URL)},
	}, chami.Timing{CallTimeout: never, BusyPoll: never, IdlePoll: never}, func(...string) {})
	s.g.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(session.Close)
	return session
}

func TestAReleaseLeavesEachPlaceInBSSAsItWas(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.BSS, sim.Inventory(1))
	recorded, added := firstNode.NICs[0].MAC, firstNode.NICs[1].MAC
	m := &infrav1.OpenCHAMIMachine{}
	m.Spec.Allocation = infrav1.OpenCHAMIAllocation{Xname: infrav1.OpenCHAMIXname(firstNode.Xname), MACAddresses: []string{recorded}}
	m.Annotations = map[string]string{infrav1.DisplacedEntriesAnnotation: `[{"hosts":["` + firstNode.Xname + `"],"macs":["` + recorded + `"],"params":"site"}]`}
	ours := "talos omnebula.owner=" + holdingOf(m).mark
	bss := &placesBSS{params: map[string]string{firstNode.Xname: "site", recorded: ours, added: ours}}
	l := leaseOf(m, s.sessionWithBSS(bss), &memory{})
	s.g.Expect(l.create(t.Context())).To(Succeed())
	s.g.Expect(l.removeEntries(t.Context(), m, true)).To(Succeed())
	bss.mu.Lock()
	defer bss.mu.Unlock()
	s.g.Expect(bss.params).To(Equal(map[string]string{firstNode.Xname: "site", recorded: "site"}))
}

// nodeBSS has one place, under the node's xname, as BSS has on etcd. Only the MACs that SMD still has lead to it.
type nodeBSS struct {
	mu    sync.Mutex
	known []string
	place []chami.BootEntry
}

func (b *nodeBSS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	leadsThere := func(name string) bool { return len(b.place) > 0 && slices.Contains(b.known, name) }
	if r.Method == http.MethodGet {
		found := []chami.BootEntry{}
		if slices.ContainsFunc(slices.Concat(r.URL.Query()["name"], r.URL.Query()["mac"]), leadsThere) {
			found = b.place
		}
		if err := json.NewEncoder(w).Encode(found); err != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return
	}
	var sent chami.BootEntry
	err := json.NewDecoder(r.Body).Decode(&sent)
	if err != nil || slices.ContainsFunc(slices.Concat(sent.Hosts, sent.MACs), func(name string) bool { return !leadsThere(name) }) {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	b.place = nil
}

func TestAReleaseFindsItsEntryInBSSAfterSMDHasForgottenAMAC(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.BSS, sim.Inventory(1))
	const forgotten = "02:00:00:00:ff:ff"
	for why, macs := range map[string][]string{"one is forgotten": {forgotten, firstNode.NICs[0].MAC}, "all are": {forgotten}} {
		m := &infrav1.OpenCHAMIMachine{}
		m.Spec.Allocation = infrav1.OpenCHAMIAllocation{Xname: infrav1.OpenCHAMIXname(firstNode.Xname), MACAddresses: macs}
		bss := &nodeBSS{
			known: []string{firstNode.Xname, firstNode.NICs[0].MAC},
			place: []chami.BootEntry{{MACs: macs, Params: "talos omnebula.owner=" + holdingOf(m).mark}},
		}
		s.g.Expect(leaseOf(m, s.sessionWithBSS(bss), &memory{}).removeEntries(t.Context(), m, false)).To(Succeed(), why)
		bss.mu.Lock()
		left := bss.place
		bss.mu.Unlock()
		s.g.Expect(left).To(BeEmpty(), why)
	}
}
