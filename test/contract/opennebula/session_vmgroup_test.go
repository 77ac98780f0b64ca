package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestProvidersVMGroupPartsRolesUntilItIsDeleted(t *testing.T) {
	s := newServer(t)
	session, label, ctx := s.session(), uniqueName(), t.Context()
	group, err := session.CreateVMGroup(ctx, label, label, []string{"slot-0", "slot-1", "slot-2"})
	s.Expect(err).NotTo(HaveOccurred())
	s.own("vmgroup", group)
	s.Expect(session.VMGroupsLabelled(ctx, label)).To(ConsistOf(group))

	sameHost := s.onHostOf(s.started(small + member(group, "slot-0")))
	parted := s.started(sameHost + member(group, "slot-1"))
	s.await(s.started(sameHost+member(group, "slot-0")), running)
	s.awaitAffinityComplaint(parted)

	s.Expect(session.DeleteVMGroup(ctx, group)).To(Succeed())
	s.Expect(session.DeleteVMGroup(ctx, group)).To(Succeed())
	s.await(parted, running)
}
