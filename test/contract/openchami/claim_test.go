package openchami

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	chami "github.com/omnebula/omnebula/internal/openchami"
)

func (s *site) newClaim(xnames ...string) chami.Group {
	return chami.Group{Label: s.newLabel(), ExclusiveGroup: "omnebula-contract", Description: "team/a", Tags: []string{"owner:0a"}, Members: xnames}
}

func TestAClaimHoldsItsNodeUntilItIsDeleted(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	session, xname := s.open(s.settings()), s.newNode().XName
	claim, rival := s.newClaim(xname), s.newClaim(xname)

	s.Expect(session.CreateGroup(ctx, claim)).To(Succeed())
	s.Expect(session.Group(ctx, claim.Label)).To(Equal(claim))
	s.Expect(session.CreateGroup(ctx, claim)).To(failWith(chami.Conflict), "the label is taken")
	s.Expect(session.CreateGroup(ctx, rival)).To(failWith(chami.Conflict), "the node is taken")
	s.Expect(session.Group(ctx, rival.Label)).Error().To(failWith(chami.NotFound))
	s.Expect(session.CreateGroup(ctx, chami.Group{Label: s.newLabel(), Members: []string{xname}})).To(Succeed(), "a pool is no rival")

	s.Expect(session.DeleteGroup(ctx, claim.Label)).To(Succeed())
	s.Expect(session.DeleteGroup(ctx, claim.Label)).To(Succeed())
	s.Expect(session.CreateGroup(ctx, rival)).To(Succeed())
}

func TestOneOfManyRacingClaimsWins(t *testing.T) {
	for name, sameLabel := range map[string]bool{"under one label": true, "under a label each": false} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			xname := s.newNode().XName
			first := s.newClaim(xname)
			outcomes := make([]error, 8)
			start := make(chan struct{})
			var racers sync.WaitGroup
			for i := range outcomes {
				session, claim := s.open(s.settings()), first
				if !sameLabel {
					claim = s.newClaim(xname)
				}
				racers.Go(func() {
					<-start
					outcomes[i] = session.CreateGroup(t.Context(), claim)
				})
			}
			close(start)
			racers.Wait()

			kinds := map[chami.ErrorKind]int{}
			for _, err := range outcomes {
				kinds[chami.KindOf(err)]++
			}
			s.Expect(kinds).To(Equal(map[chami.ErrorKind]int{"": 1, chami.Conflict: len(outcomes) - 1}))
			s.Expect(s.open(s.settings()).Node(t.Context(), xname)).To(HaveField("Groups", HaveLen(1)))
		})
	}
}

func TestDeletingANodeEmptiesItsClaimButKeepsIt(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	session, xname := s.open(s.settings()), s.newNode().XName
	claim, rival := s.newClaim(xname), s.newClaim()
	s.Expect(session.CreateGroup(ctx, claim)).To(Succeed())
	s.Expect(session.CreateGroup(ctx, rival)).To(Succeed())

	s.must(http.MethodDelete, s.smd("/State/Components/"+xname), "")
	s.Expect(session.Node(ctx, xname)).Error().To(failWith(chami.NotFound))
	s.Expect(session.Group(ctx, claim.Label)).To(And(HaveField("Members", BeEmpty()), HaveField("Tags", claim.Tags)))
	s.Expect(session.AddMember(ctx, claim.Label, xname)).To(failWith(chami.Refused))

	s.must(http.MethodPost, s.smd("/State/Components"), `{"Components":[{"ID":"`+xname+`","State":"On"}]}`)
	s.Expect(session.AddMember(ctx, claim.Label, xname)).To(Succeed())
	s.Expect(session.AddMember(ctx, claim.Label, xname)).To(failWith(chami.Conflict))
	s.Expect(session.AddMember(ctx, rival.Label, xname)).To(failWith(chami.Conflict))
	s.Expect(session.Group(ctx, claim.Label)).To(Equal(claim))
}

func TestTagsAndDescriptionChangeApart(t *testing.T) {
	s, ctx := newSite(t), t.Context()
	session, claim := s.open(s.settings()), s.newClaim(s.newNode().XName)
	s.Expect(session.CreateGroup(ctx, claim)).To(Succeed())

	claim.Tags, claim.Description = []string{"a", "unwiped"}, strings.Repeat("é", chami.MaxDescription)
	s.Expect(session.SetTags(ctx, claim.Label, claim.Tags)).To(Succeed())
	s.Expect(session.SetDescription(ctx, claim.Label, claim.Description)).To(Succeed())
	s.Expect(session.Group(ctx, claim.Label)).To(Equal(claim))

	s.Expect(session.SetTags(ctx, claim.Label, []string{"a/b"})).To(failWith(chami.Refused))
	s.Expect(session.SetTags(ctx, claim.Label, nil)).To(Succeed())
	s.Expect(session.Group(ctx, claim.Label)).To(HaveField("Tags", BeEmpty()))
	s.Expect(session.SetTags(ctx, newName(), claim.Tags)).To(failWith(chami.NotFound))
}
