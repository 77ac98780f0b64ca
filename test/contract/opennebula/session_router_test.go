package opennebula

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

func TestProvidersClientSeesARouterFromCreationToRemoval(t *testing.T) {
	s := newServer(t)
	session, label, ctx := s.session(), uniqueName(), t.Context()
	s.Expect(session.CreateTemplate(ctx, smallXML(label).With("LABELS", label).With("VROUTER", "YES"))).To(Succeed())
	templates, err := session.TemplatesLabelled(ctx, label)
	s.Expect(templates, err).To(HaveLen(1))
	base := s.own("template", templates[0].ID)

	s.Expect(session.CreateRouter(ctx, one.Template{}.With("NAME", label).With("LABELS", label).WithVectors("NIC",
		one.Template{}.With("NETWORK", s.network().Name).With("NETWORK_UNAME", s.network().Owner).With("FLOATING_IP", "YES")))).To(Succeed())
	routers, err := session.RoutersLabelled(ctx, label)
	s.Expect(routers, err).To(HaveLen(1))
	router := s.own("vrouter", routers[0].ID)
	s.Expect(routers[0].Template.Vector("NIC").Get("VROUTER_IP")).NotTo(BeEmpty())

	s.Expect(session.CreateRouterVMs(ctx, router, 1, base, one.Template{}.With("LABELS", label).
		WithVectors("DISK", one.Template{}.With("IMAGE_ID", fmt.Sprint(s.image().ID))).
		WithVectors("CONTEXT", one.Template{}.With("NETWORK", "YES").With("BACKEND", "1")))).To(Succeed())
	routers, err = session.RoutersLabelled(ctx, label)
	s.Expect(routers, err).To(ConsistOf(HaveField("VMs", HaveLen(1))))
	id := routers[0].VMs[0]
	s.await(id, running)

	before, err := session.ReadVMDetails(ctx, id)
	s.Expect(err).NotTo(HaveOccurred())
	wanted := before.Template.Vector("CONTEXT").Without("BACKEND")
	s.Expect(session.ReplaceContext(ctx, before, wanted)).To(Succeed())
	s.Expect(s.vm(id).Template.Vector("CONTEXT")).To(ConsistOf(wanted))
	s.Expect(session.ReadVMDetails(ctx, id)).To(HaveField("UUID()", before.UUID()))
	s.await(id, running)

	for range 2 {
		s.Expect(session.DeleteRouter(ctx, router)).To(Succeed())
		s.Expect(session.DeleteTemplate(ctx, base)).To(Succeed())
	}
	s.await(id, done)
	s.Expect(session.RoutersLabelled(ctx, label)).To(BeEmpty())
	s.Expect(session.TemplatesLabelled(ctx, label)).To(BeEmpty())
}

func TestProvidersClientReservesAChosenAddressAndGivesItBack(t *testing.T) {
	s := newServer(t)
	session, name, ip, ctx := s.session(), uniqueName(), s.freeIP(), t.Context()
	parent, err := session.ReadAddressSpace(ctx, s.network().ID)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(session.Reserve(ctx, parent, name, ip)).To(Succeed())
	ids, err := session.ReservationsNamed(ctx, name)
	s.Expect(ids, err).To(HaveLen(1))
	id := s.own("vn", ids[0])
	s.Expect(session.ReadAddressSpace(ctx, id)).To(HaveField("Ranges", ConsistOf(HaveField("First", ip))))

	s.Expect(session.DeleteReservation(ctx, id)).To(Succeed())
	s.Eventually(session.ReservationsNamed).WithArguments(ctx, name).Should(BeEmpty())
	s.Expect(session.DeleteReservation(ctx, id)).To(Succeed())
	s.Eventually(s.lease).WithArguments(ip).Should(Succeed())
}
