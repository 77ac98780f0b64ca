package opennebula

import (
	"fmt"
	"testing"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"
)

const routerTemplate = small + "VROUTER=YES\n"

func (s *server) floatingNIC(more string) string {
	return fmt.Sprintf("NIC=[NETWORK_ID=%d,FLOATING_IP=YES%s]\n", s.network().ID, more)
}

func (s *server) floatingIP(router int) string {
	return s.info("vrouter", router).Template.Vector("NIC").Get("VROUTER_IP")
}

// addRouterVMs returns all of the router's VMs. The test ends only once they are DONE.
func (s *server) addRouterVMs(router, count, template int, extra string) []int {
	s.t.Helper()
	s.Expect(s.must("one.vrouter.instantiate", router, count, template, "", false, extra).BodyInt()).To(Equal(router))
	ids := s.info("vrouter", router).VMs
	for _, id := range ids {
		s.t.Cleanup(func() { s.remove(id) })
	}
	return ids
}

func TestRouterHasItsMarksAndFloatingAddressBeforeAnyVM(t *testing.T) {
	s := newServer(t)
	ip := s.freeIP()
	id := s.made("vrouter", "LABELS=\"a/b,c\"\nCUSTOM=1\n"+s.floatingNIC(",IP="+ip))
	router := s.pooled("vrouter", id)
	s.Expect(router.VMs).To(BeEmpty())
	s.Expect(router.Template.Get("LABELS")).To(Equal("a/b,c"))
	s.Expect(router.Template.Get("CUSTOM")).To(Equal("1"))
	s.Expect(router.Template.Vector("NIC").Get("VROUTER_IP")).To(Equal(ip))
	s.Expect(s.lease(ip)).To(getNoLease)
	s.Expect(s.try("one.vrouter.allocate", "NAME="+uniqueName()+"\n"+s.floatingNIC(",IP="+ip))).
		To(MatchError(ContainSubstring("Cannot get IP/MAC lease")))

	s.must("one.vrouter.delete", id)
	s.Expect(s.try("one.vrouter.delete", id)).To(beRefused(gocaerrors.OneNoExistsError, "Error getting virtual router"))
	s.Expect(s.lease(ip)).To(Succeed())
}

func TestSameCallTwiceMakesTwoRouters(t *testing.T) {
	s := newServer(t)
	attributes := "NAME=" + uniqueName()
	first := s.own("vrouter", s.must("one.vrouter.allocate", attributes).BodyInt())
	s.Expect(s.own("vrouter", s.must("one.vrouter.allocate", attributes).BodyInt())).NotTo(Equal(first))
}

func TestRouterTemplatesAndVMTemplatesDoNotMix(t *testing.T) {
	s := newServer(t)
	router := s.made("vrouter", s.floatingNIC(""))
	s.Expect(s.try("one.vrouter.instantiate", router, 1, s.template(small), "", true, "")).
		To(beRefused(gocaerrors.OneActionError, "Only virtual router templates"))
	s.Expect(s.instantiate(s.template(routerTemplate), "")).Error().
		To(beRefused(gocaerrors.OneActionError, "Virtual router templates cannot be instantiated"))
}

func TestRouterVMsGetLabelsDiskAndContextFromTheCallAndNICsFromTheRouter(t *testing.T) {
	s := newServer(t)
	base := s.template(routerTemplate + s.nic() + s.nic() + "CONTEXT=[OLD=1]")
	router := s.made("vrouter", "KEEPALIVED_PASSWORD=secret\n"+s.floatingNIC(",IP="+s.freeIP()+",GATEWAY=192.0.2.1,DNS=192.0.2.2"))
	ids := s.addRouterVMs(router, 2, base, s.disk()+"LABELS=mark\nCONTEXT=[NETWORK=YES,NEW=1]")
	s.Expect(ids).To(HaveLen(2))
	s.Expect(s.pooled("vrouter", router).VMs).To(Equal(ids))

	addresses := []string{s.floatingIP(router)}
	for _, id := range ids {
		short, _ := s.listed(id)
		s.Expect(short.User.Get("LABELS")).To(Equal("mark"))
		s.Expect(short.ip()).NotTo(Or(BeEmpty(), BeElementOf(addresses)))
		addresses = append(addresses, short.ip())

		attributes := s.vm(id).Template
		s.Expect(attributes.Vectors("NIC")).To(HaveLen(1))
		s.Expect(attributes.Vectors("DISK")).To(HaveLen(1))
		s.Expect(attributes.Vector("CONTEXT")).To(haveValues(map[string]string{
			"OLD": "", "NEW": "1", "VROUTER_ID": fmt.Sprint(router), "VROUTER_KEEPALIVED_PASSWORD": "secret",
			"ETH0_VROUTER_IP": addresses[0], "ETH0_GATEWAY": "192.0.2.1", "ETH0_DNS": "192.0.2.2",
		}))
	}
}

func TestFloatingOnlyRouterVMTakesNoAddress(t *testing.T) {
	s := newServer(t)
	router := s.made("vrouter", s.floatingNIC(",FLOATING_ONLY=YES"))
	v := s.vm(s.addRouterVMs(router, 1, s.template(routerTemplate), "CONTEXT=[NETWORK=YES]")[0])
	s.Expect(v.ip()).To(BeEmpty())
	s.Expect(v.Template.Vector("CONTEXT").Get("ETH0_VROUTER_IP")).To(And(Equal(s.floatingIP(router)), Not(BeEmpty())))
}

func TestLostRouterVMIsReplacedOnlyOnRequest(t *testing.T) {
	s := newServer(t)
	base, router := s.template(routerTemplate), s.made("vrouter", s.floatingNIC(""))
	ip, ids := s.floatingIP(router), s.addRouterVMs(router, 2, base, "")
	s.await(ids[0], running)
	s.remove(ids[0])
	s.Eventually(s.info).WithArguments("vrouter", router).Should(HaveField("VMs", ConsistOf(ids[1])))
	s.Expect(s.addRouterVMs(router, 1, base, "")).To(And(HaveLen(2), ContainElement(ids[1])))
	s.Expect(s.floatingIP(router)).To(Equal(ip))
}

func TestDeletedRouterTakesItsVMsAlong(t *testing.T) {
	s := newServer(t)
	base, router := s.made("template", routerTemplate), s.made("vrouter", s.floatingNIC(""))
	ids := s.addRouterVMs(router, 2, base, "")
	s.delete("template", base)
	s.await(ids[0], running)
	s.must("one.vrouter.delete", router)
	s.await(ids[0], done)
	s.await(ids[1], done)
}

func TestRouterThatCannotMakeAllItsVMsKeepsNone(t *testing.T) {
	s := newServer(t)
	base, label := s.template(routerTemplate), uniqueName()
	router := s.made("vrouter", fmt.Sprintf("NIC=[NETWORK_ID=%d]", s.reserved("SIZE=1")))
	s.Expect(s.try("one.vrouter.instantiate", router, 2, base, "", false, "LABELS="+label)).
		To(beRefused(gocaerrors.OneAllocateError, "Cannot get IP/MAC lease"))
	s.Expect(s.info("vrouter", router).VMs).To(BeEmpty())
	s.Eventually(func() string { return s.must("one.vmpool.info", -3, -1, -1, -1).Body() }).ShouldNot(ContainSubstring(label))
}

// This is how a backend leaves the load balancer: a merge could blank its keys but not remove them.
func TestRunningRouterVMLosesOnlyTheContextKeysLeftOut(t *testing.T) {
	s := newServer(t)
	base := s.template(routerTemplate + "OS=[ARCH=x86_64]\nGRAPHICS=[TYPE=VNC]\nCPU_MODEL=[MODEL=host-passthrough]")
	id := s.addRouterVMs(s.made("vrouter", s.floatingNIC("")), 1, base, `CONTEXT=[NETWORK=YES,BACKEND=1,LISTENER="<ETH0_EP0>"]`)[0]
	s.await(id, running)
	before := s.vm(id).Template
	wanted := before.Vector("CONTEXT").Without("BACKEND").With("ADDED", "2")

	s.must("one.vm.updateconf", id, s.xml(before.WithVectors("CONTEXT", wanted)), replace)
	s.await(id, running)
	after := s.vm(id).Template
	s.Expect(after.Vector("CONTEXT")).To(ConsistOf(wanted))
	for _, section := range []string{"OS", "GRAPHICS", "CPU_MODEL"} {
		s.Expect(after.Vector(section)).To(ConsistOf(before.Vector(section)), section)
	}
}
