package opennebula

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestProvidersClientFindsASecurityGroupByName(t *testing.T) {
	s := newServer(t)
	group := s.info("secgroup", s.made("secgroup", "RULE=[PROTOCOL=ALL,RULE_TYPE=outbound]"))
	s.Expect(s.session().SecurityGroupNamed(t.Context(), group.Name)).To(HaveField("ID", group.ID))
}

func TestVMRunsOnTheSystemDatastoreThatTheClientFinds(t *testing.T) {
	s := newServer(t)
	const forVMs = 1
	var system []datastore
	s.Expect(read[pool[datastore]](s, "one.datastorepool.info").Items).To(ContainElement(HaveField("Type", forVMs), &system))
	chosen := system[len(system)-1]
	s.Expect(s.session().SystemDatastoreNamed(t.Context(), chosen.Name)).To(HaveField("ID", chosen.ID))

	id := s.started(fmt.Sprintf("%s%sSCHED_DS_REQUIREMENTS=\"ID = %d\"", small, s.disk(), chosen.ID))
	s.await(id, running)
	s.Expect(read[struct {
		ID int `xml:"HISTORY_RECORDS>HISTORY>DS_ID"`
	}](s, "one.vm.info", id).ID).To(Equal(chosen.ID))
}

func TestProvidersClientBlanksTheUserDataOfARestingVMAndKeepsTheRest(t *testing.T) {
	for _, tc := range []struct {
		name, action string
		state        state
	}{{"running", "", running}, {"powered off", "poweroff-hard", poweroff}, {"undeployed", "undeploy-hard", undeployed}} {
		t.Run(tc.name, func(t *testing.T) {
			s := newServer(t)
			session := s.session()
			id := s.started(small + s.nic() + `CONTEXT=[NETWORK=YES,VMID="$VMID",SET_HOSTNAME="$NAME",USER_DATA=c2VjcmV0]`)
			s.await(id, running)
			if tc.action != "" {
				s.must("one.vm.action", tc.action, id)
				s.await(id, tc.state)
			}
			before, err := session.ReadVMDetails(t.Context(), id)
			s.Expect(before, err).To(And(HaveField("HasUserData()", true), HaveField("AcceptsBlanking()", true)))

			s.Expect(session.BlankUserData(t.Context(), id)).To(Succeed())
			after := s.vm(id).Template
			s.Expect(after.Vector("CONTEXT")).To(ConsistOf(before.Template.Vector("CONTEXT").With("USER_DATA", "")))
			s.Expect(after.Vector("OS")).To(Equal(before.Template.Vector("OS")))
			s.await(id, tc.state)
		})
	}
}
