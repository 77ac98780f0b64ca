package opennebula

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestChooseSlot(t *testing.T) {
	at := func(slot int, how tenure, domain string, age int64) slotHolder {
		return slotHolder{slot: slot, tenure: how, domain: domain, created: time.Unix(-age, 0)}
	}
	const stays, old = tenureLasting, tenureOutdated
	for name, tc := range map[string]struct {
		members     []slotHolder
		hosts, want int
		domain      string
	}{
		"the first":                  {hosts: 3, want: 0},
		"a free slot before sharing": {hosts: 3, want: 1, members: []slotHolder{at(0, old, "", 2), at(2, old, "", 1)}},
		"a spare host":               {hosts: 3, want: 2, members: []slotHolder{at(0, old, "", 2), at(1, old, "", 1)}},
		"the oldest outdated":        {hosts: 3, want: 2, members: []slotHolder{at(0, stays, "", 9), at(1, old, "", 1), at(2, old, "", 2)}},
		"the oldest, if none says":   {hosts: 2, want: 1, members: []slotHolder{at(0, stays, "", 1), at(1, stays, "", 2)}},
		"the condemned first":        {hosts: 2, want: 1, members: []slotHolder{at(0, old, "", 2), at(1, tenureCondemned, "", 1)}},
		"evenly beyond the hosts":    {hosts: 2, want: 1, members: []slotHolder{at(0, stays, "", 3), at(1, stays, "", 2), at(0, stays, "", 1)}},
		"hosts was lowered":          {hosts: 2, want: 1, members: []slotHolder{at(0, tenureEnding, "", 3), at(1, stays, "", 2), at(2, stays, "", 1)}},
		"within the domain":          {hosts: 2, want: 1, domain: "b", members: []slotHolder{at(0, old, "a", 2), at(1, old, "b", 1)}},
		"the spare may be elsewhere": {hosts: 9, want: 1, domain: "b", members: []slotHolder{at(0, old, "a", 2), at(1, old, "b", 1)}},
		"growing within a domain":    {hosts: 9, want: 1, domain: "a", members: []slotHolder{at(0, stays, "a", 2)}},
	} {
		if got := chooseSlot(tc.members, tc.hosts, tc.domain); got != tc.want {
			t.Errorf("%s: got slot %d, want %d", name, got, tc.want)
		}
	}
}

// Whichever outdated member a control plane removes, and whichever allowed host the scheduler picks.
func TestRolloutsNeverStallAndEndSpread(t *testing.T) {
	g := NewWithT(t)
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		replicas, declared := 1+2*random.IntN(4), 2+random.IntN(20)
		existing := declared + random.IntN(2)
		var members []slotHolder
		hostOf, clock := map[time.Time]int{}, time.Unix(0, 0)
		add := func() {
			slot := chooseSlot(members, declared, "")
			allowed := slices.DeleteFunc(random.Perm(existing), func(host int) bool {
				return slices.ContainsFunc(members, func(m slotHolder) bool { return m.slot != slot && hostOf[m.created] == host })
			})
			g.Expect(allowed).NotTo(BeEmpty(), "seed %d stalls: %d members on %d hosts", seed, replicas, declared)
			clock = clock.Add(time.Second)
			members, hostOf[clock] = append(members, slotHolder{slot: slot, tenure: tenureLasting, created: clock}), allowed[0]
		}
		for range replicas {
			add()
		}
		for range 3 {
			for i := range members {
				members[i].tenure = tenureOutdated
			}
			for outdated := replicas; outdated > 0; outdated-- {
				add()
				victim := random.IntN(outdated)
				members = slices.Delete(members, victim, victim+1)
			}
			used := map[int]bool{}
			for _, member := range members {
				used[hostOf[member.created]] = true
			}
			g.Expect(len(used)).To(BeNumerically(">=", min(replicas, declared)), "seed %d: %d members on %d hosts", seed, replicas, declared)
		}
	}
}
