package nodepool

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/openchami"
)

type (
	node     = openchami.Node
	selector = infrav1.OpenCHAMINodeSelector
	labels   = []infrav1.OpenCHAMIGroupLabel
)

func healthy(xname string) node {
	return node{XName: xname, Role: "Compute", Arch: "X86", Enabled: true, Groups: []string{"gpu", "row-a"}, Interfaces: []openchami.Interface{{MAC: "a"}}}
}

func TestMatches(t *testing.T) {
	for why, tc := range map[string]struct {
		selector selector
		domain   *infrav1.OpenCHAMIFailureDomain
		role     string
		want     bool
	}{
		"any of the groups":          {selector: selector{Groups: labels{"cpu", "gpu"}}, want: true},
		"none of the groups":         {selector: selector{Groups: labels{"cpu"}}},
		"an excluded group wins":     {selector: selector{Groups: labels{"gpu"}, ExcludeGroups: labels{"row-a"}}},
		"by xname":                   {selector: selector{Xnames: []infrav1.OpenCHAMIXname{"x100c0s0b0n0"}}, want: true},
		"another xname":              {selector: selector{Xnames: []infrav1.OpenCHAMIXname{"x100c0s0b0n1"}}},
		"role and architecture":      {selector: selector{Role: "compute", Architecture: "amd64"}, want: true},
		"another architecture":       {selector: selector{Role: "Compute", Architecture: "arm64"}},
		"a management node, unasked": {selector: selector{Groups: labels{"gpu"}}, role: "Management"},
		"a management node, asked":   {selector: selector{Role: "Management"}, role: "Management", want: true},
		"its cabinet and group":      {domain: &infrav1.OpenCHAMIFailureDomain{Cabinets: []string{"x100"}, Groups: labels{"row-a"}}, want: true},
		"a cabinet is not a prefix":  {domain: &infrav1.OpenCHAMIFailureDomain{Cabinets: []string{"x10"}}},
		"its cabinet, but not group": {domain: &infrav1.OpenCHAMIFailureDomain{Cabinets: []string{"x100"}, Groups: labels{"row-b"}}},
	} {
		n := healthy("x100c0s0b0n0")
		n.Role = cmp.Or(tc.role, n.Role)
		NewWithT(t).Expect(Matches(n, tc.selector, tc.domain)).To(Equal(tc.want), why)
	}
}

func TestUnfit(t *testing.T) {
	for _, tc := range []struct {
		change func(*node)
		want   Obstacle
	}{
		{func(n *node) { n.Flag = "Warning" }, None},
		{func(n *node) { n.Enabled = false }, Disabled},
		{func(n *node) { n.Groups = []string{"maintenance"} }, InMaintenance},
		{func(n *node) { n.SoftwareStatus = "AdminDown" }, InMaintenance},
		{func(n *node) { n.Locked = true }, Locked},
		{func(n *node) { n.Flag = "Alert" }, Faulty},
		{func(n *node) { n.State = "Empty" }, Faulty},
		{func(n *node) { n.Interfaces = nil }, NoInterface},
	} {
		n := healthy("x1")
		tc.change(&n)
		NewWithT(t).Expect(Unfit(n)).To(Equal(tc.want), "%+v", n)
	}
}

func TestSurvey(t *testing.T) {
	g := NewWithT(t)
	emptied, unwiped, unknown := Claim("x2", "omnebula/v1/ab", "a"), Claim("x3", "omnebula/v1/cd", "b"), healthy("x5")
	emptied.Members, unwiped.Tags, unknown.Arch = nil, append(unwiped.Tags, UnwipedTag), ""
	inventory := &openchami.Inventory{
		Nodes:  []node{healthy("x1"), healthy("x2"), healthy("x3"), healthy("x4"), unknown},
		Groups: []openchami.Group{emptied, unwiped, {Label: "by-hand", ExclusiveGroup: ExclusiveGroup, Members: []string{"x4"}}},
	}
	pool := Survey(inventory, selector{Role: "Compute", Architecture: "amd64"}, nil)
	g.Expect(pool.Free).To(ConsistOf(healthy("x1")))
	g.Expect(pool.Blocked).To(Equal(map[Obstacle][]string{Claimed: {"x2", "x4"}, Unwiped: {"x3"}}))
	g.Expect(pool.String()).To(ContainSubstring("1 would match if the inventory had their architecture"))
	g.Expect(Quarantined(inventory)).To(ConsistOf("x3"))
	g.Expect(Survey(inventory, selector{Role: "Storage"}, nil).String()).To(Equal("none matches"))
}

// Claims are stored for good, and read by other management clusters.
func TestTheClaimsFormat(t *testing.T) {
	g := NewWithT(t)
	claim := Claim("x1", "omnebula/v1/ab", "m")
	g.Expect(claim).To(Equal(openchami.Group{
		Label: "omnebula-v1-x1", Description: "Claimed by m", ExclusiveGroup: "omnebula", Tags: []string{"omnebula-v1", "owner:ab"}, Members: []string{"x1"},
	}))
	g.Expect(HeldBy(claim, "omnebula/v1/ab")).To(BeTrue())
	g.Expect(HeldBy(claim, "omnebula/v1/abc")).To(BeFalse())
	g.Expect(QuarantineNote(strings.Repeat("n", 300))).To(HaveLen(maxDescription))
}

func TestASetReturnsToItsNodes(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	firsts := map[string]bool{}
	for round := range 50 {
		seed := fmt.Sprint("set", round)
		var free, held []node
		for i := range 200 {
			free = append(free, healthy(fmt.Sprint("x", i)))
		}
		for range 1 + random.IntN(10) {
			xname, _ := Prefer(free, seed, nil)
			free, held = slices.DeleteFunc(free, func(n node) bool { return n.XName == xname }), append(held, healthy(xname))
		}
		firsts[held[0].XName] = true

		released := held[random.IntN(len(held))]
		free = slices.Insert(free, random.IntN(len(free)), released)
		unaided, _ := Prefer(free, seed, nil)
		g.Expect(unaided).To(Equal(released.XName))
		remembered, _ := Prefer(free, seed, []string{free[1].XName, free[0].XName, "taken"})
		g.Expect(remembered).To(Equal(free[0].XName))
	}
	g.Expect(len(firsts)).To(BeNumerically(">", 35), "sets should start at different nodes")
	_, found := Prefer(nil, "set", []string{"x1"})
	g.Expect(found).To(BeFalse())
}
