package opennebula

import (
	"fmt"
	"testing"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"
)

const spreadRole = "ROLE=[NAME=spread,POLICY=ANTI_AFFINED]\n"

type role struct {
	ID     int    `xml:"ID"`
	Name   string `xml:"NAME"`
	Policy string `xml:"POLICY"`
	VMs    string `xml:"VMS"`
}

func (s *server) roles(group int) []role {
	s.t.Helper()
	return read[struct {
		Roles []role `xml:"ROLES>ROLE"`
	}](s, "one.vmgroup.info", group).Roles
}

func member(group int, role string) string {
	return fmt.Sprintf("VMGROUP=[VMGROUP_ID=%d,ROLE=%s]\n", group, role)
}

// onHostOf returns the attributes of a small VM that may run only where that one does.
func (s *server) onHostOf(id int) string {
	s.t.Helper()
	s.await(id, running)
	short, _ := s.listed(id)
	s.Expect(short.Hosts).To(HaveLen(1))
	return fmt.Sprintf("%sSCHED_REQUIREMENTS=\"(ID = %d | ID = %d) & ((ID = %[2]d) | (ID = %[3]d))\"\n", small, short.Hosts[0], absent)
}

func (s *server) awaitAffinityComplaint(id int) {
	s.t.Helper()
	s.Eventually(func() string { return s.vm(id).User.Get("SCHED_MESSAGE") }).Should(ContainSubstring("Cannot fulfill affinity constraints"))
	s.Expect(s.vm(id).state).To(Equal(pending))
}

func TestVMGroupHasAUniqueNameAndKeepsItsMarks(t *testing.T) {
	s := newServer(t)
	group := s.pooled("vmgroup", s.made("vmgroup", spreadRole+"LABELS=mark"))
	s.Expect(group.Template.Get("LABELS")).To(Equal("mark"))
	s.Expect(s.roles(group.ID)).To(ConsistOf(role{Name: "spread", Policy: "ANTI_AFFINED"}))
	s.Expect(s.try("one.vmgroup.allocate", spreadRole+"NAME="+group.Name)).To(beRefused(gocaerrors.OneInternalError, "NAME is already taken"))
}

func TestVMGroupWithMembersTakesNewRolesButNoChanges(t *testing.T) {
	s := newServer(t)
	group := s.made("vmgroup", spreadRole)
	id := s.held(member(group, "spread"))
	s.Expect(s.roles(group)).To(ConsistOf(HaveField("VMs", fmt.Sprint(id))))
	s.Expect(s.try("one.vmgroup.roleupdate", group, 0, "ROLE=[POLICY=NONE]")).To(MatchError(ContainSubstring("VMs")))
	s.Expect(s.allocate(small+member(group, "later"), true)).Error().To(beRefused(gocaerrors.OneInternalError, "Role does not exist"))

	s.must("one.vmgroup.roleadd", group, "ROLE=[NAME=later,POLICY=ANTI_AFFINED]")
	s.held(member(group, "later"))
	s.remove(id)
	s.Eventually(s.roles).WithArguments(group).Should(HaveExactElements(HaveField("VMs", ""), HaveField("VMs", Not(BeEmpty()))))
}

func TestVMGroupCanBeDeletedFromUnderItsMembers(t *testing.T) {
	s := newServer(t)
	group := s.made("vmgroup", spreadRole)
	id := s.held(member(group, "spread"))
	s.must("one.vmgroup.delete", group)
	s.Expect(s.vm(id).state).To(Equal(hold))
	s.Expect(s.allocate(small+member(group, "spread"), true)).Error().To(beRefused(gocaerrors.OneInternalError, "Cannot find"))
}

func TestAntiAffinityIsStrictWithinARoleOnly(t *testing.T) {
	s := newServer(t)
	group := s.made("vmgroup", spreadRole+"ROLE=[NAME=other,POLICY=ANTI_AFFINED]")
	first := s.started(small + member(group, "spread"))
	sameHost := s.onHostOf(first)

	second := s.started(sameHost + member(group, "spread"))
	s.await(s.started(sameHost+member(group, "other")), running)
	s.awaitAffinityComplaint(second)
	s.remove(first)
	s.await(second, running)
}
