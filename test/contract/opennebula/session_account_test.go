package opennebula

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

func TestProbesOfRightsSucceedAndMakeNothing(t *testing.T) {
	s := newServer(t)
	session, ctx := s.session(), t.Context()
	for _, kind := range []one.Creatable{one.VMs, one.Templates, one.Routers, one.VMGroups} {
		s.Expect(session.MayCreate(ctx, kind)).To(Succeed(), string(kind))
	}
	s.Expect(session.MayCreateImage(ctx, s.datastore())).To(Succeed())
	s.Expect(session.MayCreateVMWith(ctx, one.Template{}.WithVectors("CONTEXT", one.Template{}.With("FILES", "/nonexistent")))).
		To(WithTransform(one.KindOf, Equal(one.Forbidden)))

	probe := HaveField("Name", ContainSubstring("/"))
	s.Expect(read[pool[vm]](s, "one.vmpool.info", -3, -1, -1, -1).Items).NotTo(ContainElement(probe))
	for _, kind := range []string{"template", "vrouter", "vmgroup", "image"} {
		s.Expect(s.visible("one."+kind+"pool.info")).NotTo(ContainElement(probe), kind)
	}
}

func TestAccountCountsWhatItUsesEvenWithoutLimits(t *testing.T) {
	s := newServer(t)
	session, ctx := s.session(), t.Context()
	s.held(s.nic())
	user, err := session.ReadUser(ctx)
	s.Expect(user, err).To(HaveField("Name", s.user()))
	group, err := session.ReadUserGroup(ctx, user.GroupID)
	s.Expect(group, err).To(HaveField("Name", user.Group))

	for _, counter := range []one.Counter{
		{Section: one.VMQuota, Name: "VMS"},
		{Section: one.VMQuota, Name: "MEMORY"},
		{Section: one.NetworkQuota, ID: s.network().ID, Name: "LEASES"},
	} {
		for _, account := range []one.Account{user, group} {
			_, used, _ := account.Limit(counter)
			s.Expect(used).To(BeNumerically(">=", 1), "%s of %s", counter.Name, account.Name)
		}
	}
}

func TestSurveyShowsSizesAndFreeLeases(t *testing.T) {
	s := newServer(t)
	session, ctx, reservation := s.session(), t.Context(), s.reserved("SIZE=2")
	s.held("NIC=[NETWORK_ID=" + strconv.Itoa(reservation) + "]")
	survey, err := session.TakeSurvey(ctx, s.number(read[struct{ ID string }](s, "one.user.info", -1).ID))
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(survey.Networks.WithID(reservation)).To(HaveField("FreeLeases()", 1.0))
	s.Expect(survey.Networks.Own()).To(ContainElement(HaveField("ID", reservation)))
	s.Expect(survey.Images.Named(s.image().Name)).To(HaveField("SizeMB", BeNumerically(">", 0)))
	s.Expect(survey.Datastores.WithID(s.datastore())).To(HaveField("FreeMB", BeNumerically(">", 0)))
}
