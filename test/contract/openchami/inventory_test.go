package openchami

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	chami "github.com/omnebula/omnebula/internal/openchami"
)

func TestThePollAndAFreshReadAgreeOnANode(t *testing.T) {
	s := newSite(t)
	session, want, pool := s.open(s.settings()), s.newNode(), s.newLabel()
	s.Expect(session.CreateGroup(t.Context(), chami.Group{Label: pool, Members: []string{want.XName}})).To(Succeed())

	node, err := session.Node(t.Context(), want.XName)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(node).To(And(HaveField("Role", "Compute"), HaveField("Arch", "X86"), HaveField("Enabled", true), HaveField("Locked", false),
		HaveField("Interfaces", want.Interfaces), HaveField("Groups", []string{pool})))
	s.Eventually(polled(session, node.XName)).Should(Equal(node))
}

func TestDisabledAndLockedNodesShowIt(t *testing.T) {
	s := newSite(t)
	session, xname := s.open(s.settings()), s.newNode().XName
	s.must(http.MethodPatch, s.smd("/State/Components/"+xname+"/Enabled"), `{"Enabled":false}`)
	s.must(http.MethodPost, s.smd("/locks/lock"), fmt.Sprintf(`{"ComponentIDs":[%q],"ProcessingModel":"rigid"}`, xname))

	outOfService := And(HaveField("XName", xname), HaveField("Enabled", false), HaveField("Locked", true))
	s.Expect(session.Node(t.Context(), xname)).To(outOfService)
	s.Eventually(polled(session, xname)).Should(outOfService)
}

func TestSMDSaysWhereABMCIsAndGivesOutItsAccount(t *testing.T) {
	s := newSite(t)
	session, xname := s.open(s.settings()), s.newNode().XName
	bmc := xname[:len(xname)-len("n0")]

	power, err := session.Power(t.Context(), xname)
	if chami.KindOf(err) == chami.Unauthenticated && os.Getenv("OPENCHAMI_URL") != "" {
		s.Expect(err).To(MatchError(ContainSubstring("spec.bmc.secretRef")))
		t.Skip("this SMD keeps BMC accounts in Vault")
	}
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(fmt.Sprint(power)).To(Equal("the BMC of " + xname + " at " + bmc + ".invalid"))

	s.must(http.MethodDelete, s.smd("/Inventory/RedfishEndpoints/"+bmc), "")
	s.Expect(session.Power(t.Context(), xname)).Error().To(failWith(chami.NotFound))
}

func polled(session *chami.Session, xname string) func() (chami.Node, error) {
	return func() (chami.Node, error) {
		inventory, err := session.Inventory()
		if err != nil {
			return chami.Node{}, err
		}
		node, _ := inventory.Node(xname)
		return node, nil
	}
}
